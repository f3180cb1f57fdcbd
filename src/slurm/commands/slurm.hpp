#pragma once

#include <atomic>

#include "core/model/accounted_job.hpp"
#include "slurm/commands/job_energy.hpp"
#include "slurm/commands/replies.hpp"

namespace sjoule {

// What the hub asks of Slurm. Each function is one call.
class Slurm {
public:
    Slurm() = default;
    Slurm(const Slurm&) = delete;
    Slurm& operator=(const Slurm&) = delete;
    virtual ~Slurm() = default;

    [[nodiscard]] virtual Result<std::vector<SlurmJob>> queue(Duration timeout) = 0;
    [[nodiscard]] virtual Result<std::vector<SlurmJob>> history(const std::vector<RawJobId>& raw_ids) = 0;
    [[nodiscard]] virtual Result<Coordinators> coordinators() = 0;
    // The users who have an association with those accounts.
    [[nodiscard]] virtual Result<AccountMembers> members(const std::set<std::string>& accounts) = 0;
    [[nodiscard]] virtual Result<Partitions> partitions() = 0;
    [[nodiscard]] virtual Result<PartitionSizes> partition_sizes() = 0;
    [[nodiscard]] virtual Result<std::vector<Reservation>> reservations() = 0;
    [[nodiscard]] virtual Result<NodePowers> node_powers() = 0;
    [[nodiscard]] virtual Result<JobAllowance> allowance_of(const JobId& id) = 0;
    // Every MaxTRESMinsPerJob of a QOS or an association. It takes two calls.
    [[nodiscard]] virtual Result<std::vector<TresCounts>> caps_on_tres_minutes() = 0;
    // Everyone's jobs that overlap the period, with their steps. Rows that cannot be read are logged.
    [[nodiscard]] virtual Result<AccountedHistory> accounting(WallTime since, WallTime until) = 0;
    // Every record that those ids have ever had, and maybe some others.
    [[nodiscard]] virtual Result<AccountedHistory> records_of(const std::vector<JobId>& ids) = 0;
    // For the user that runs this process. It takes up to three calls.
    [[nodiscard]] virtual Result<EnergySupport> energy_support() = 0;

    // Only to those of the jobs that are that user's and running, on this cluster. With no signal, they are cancelled.
    // Gives Slurm's refusal of each, if any.
    [[nodiscard]] virtual std::vector<Text> signal(std::uint32_t uid, const std::vector<JobId>& ids,
                                                   const std::string& signal) = 0;
    [[nodiscard]] virtual Result<> add_admin_comment(const SlurmJob& job, const std::string& text) = 0;
    // An array's number names all of its tasks. With no time, they are eligible at once.
    [[nodiscard]] virtual Result<> set_start(const std::vector<std::uint32_t>& numbers, std::optional<WallTime> start,
                                             Duration timeout) = 0;
    [[nodiscard]] virtual Result<> set_time_limit(const JobId& id, std::chrono::minutes limit) = 0;
    // It is permanent. After a failure, any of them may have been set.
    [[nodiscard]] virtual Result<> set_energy(const std::vector<EnergyEntry>& entries) = 0;

    // Ends the question in progress and fails all later ones. Any thread may call it.
    void abandon() { abandoned_ = true; }
    [[nodiscard]] const std::atomic<bool>& abandoned() const { return abandoned_; }

private:
    std::atomic<bool> abandoned_ = false;
};

// How long the hub leaves Slurm alone after a look at its queue: longer than `refresh` if that was large or slow.
Duration pause_after_look(Duration refresh, std::size_t jobs, Duration took);

}  // namespace sjoule
