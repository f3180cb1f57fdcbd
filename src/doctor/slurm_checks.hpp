#pragma once

#include <map>
#include <optional>

#include "model/finding.hpp"

namespace sjoule {

// What `scontrol show config` or `sacctmgr show config` prints.
class SlurmConfig {
public:
    explicit SlurmConfig(std::string_view text);

    // Empty if it is not set.
    [[nodiscard]] std::string operator[](const std::string& key) const;
    // Whether that list has the word, in any case.
    [[nodiscard]] bool lists(const std::string& key, std::string_view word) const;

private:
    std::map<std::string, std::string> values_;
};

// The settings that limit sjoule's figures, or that make its hooks a risk.
Findings check_slurm_settings(const SlurmConfig& config, bool cgroup_v2);

struct HubLogin {
    std::string name;
    std::optional<std::string> admin_level;  // Empty if it could not be asked; "" if slurmdbd has no such user.
};

Finding check_hub_rights(const SlurmConfig& controller, const SlurmConfig& accounting, const HubLogin& hub);

// For a site that has a source of intensities.
Finding check_carbon_delay(const SlurmConfig& controller, const HubLogin& hub);

}  // namespace sjoule
