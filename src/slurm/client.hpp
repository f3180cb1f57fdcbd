#pragma once

#include <atomic>

#include "settings/settings.hpp"
#include "slurm/replies.hpp"

namespace sjoule {

// Runs Slurm's own commands, so that sjoule is tied to no release of its library. Each is one call.
class SlurmClient {
public:
    explicit SlurmClient(SlurmSettings settings) : settings_{std::move(settings)} {}

    [[nodiscard]] Result<std::vector<SlurmJob>> queue() const;
    [[nodiscard]] Result<std::vector<SlurmJob>> history(const std::vector<RawJobId>& raw_ids) const;
    [[nodiscard]] Result<Coordinators> coordinators() const;

    // Ends the call in progress and fails all later ones. Any thread may call it.
    void abandon() { abandoned_ = true; }

private:
    [[nodiscard]] Result<std::string> run(std::vector<std::string> arguments) const;

    SlurmSettings settings_;
    std::atomic<bool> abandoned_ = false;
};

}  // namespace sjoule
