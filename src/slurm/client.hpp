#pragma once

#include <atomic>

#include "model/accounted_job.hpp"
#include "settings/settings.hpp"
#include "slurm/replies.hpp"

namespace sjoule {

// How long the hub leaves Slurm alone after a look at its queue: longer than `refresh` if that was large or slow.
Duration pause_after_look(Duration refresh, std::size_t jobs, Duration took);

// Runs Slurm's own commands, so that sjoule is tied to no release of its library. Each is one call.
class SlurmClient {
public:
    explicit SlurmClient(SlurmSettings settings) : settings_{std::move(settings)} {}

    [[nodiscard]] Result<std::vector<SlurmJob>> queue(Duration timeout = 60s) const;
    [[nodiscard]] Result<std::vector<SlurmJob>> history(const std::vector<RawJobId>& raw_ids) const;
    [[nodiscard]] Result<Coordinators> coordinators() const;
    [[nodiscard]] Result<Partitions> partitions() const;
    [[nodiscard]] Result<PartitionSizes> partition_sizes() const;
    // Everyone's jobs that overlap the period, with their steps. Rows that cannot be read are logged.
    [[nodiscard]] Result<AccountedHistory> accounting(WallTime since, WallTime until) const;

    // Only to those of the jobs that are that user's and running, on this cluster. With no signal, they are cancelled.
    // Gives Slurm's refusal of each, if any.
    [[nodiscard]] std::vector<Text> signal(std::uint32_t uid, const std::vector<JobId>& ids,
                                           const std::string& signal) const;
    [[nodiscard]] Result<> add_admin_comment(const SlurmJob& job, const std::string& text) const;
    // An array's number names all of its tasks. With no time, they are eligible at once.
    [[nodiscard]] Result<> set_start(const std::vector<std::uint32_t>& numbers, std::optional<WallTime> start,
                                     Duration timeout) const;

    // Ends the call in progress and fails all later ones. Any thread may call it.
    void abandon() { abandoned_ = true; }
    [[nodiscard]] bool abandoned() const { return abandoned_; }

private:
    [[nodiscard]] Result<std::string> run(std::vector<std::string> arguments) const;

    SlurmSettings settings_;
    std::atomic<bool> abandoned_ = false;
};

}  // namespace sjoule
