#pragma once

#include <type_traits>
#include <vector>

#include "core/model/accounted_job.hpp"
#include "core/model/job_record.hpp"
#include "core/model/job_request.hpp"
#include "core/model/note.hpp"
#include "core/model/usage.hpp"
#include "jobs/merge/access.hpp"

namespace sjoule {

// One run of a job: Slurm's record of it, the nodes' parts and its accounting, any of which may be lacking.
struct Attempt {
    JobIdentity identity;
    std::optional<SlurmJob> slurm;
    std::vector<NodeUsage> parts;
    const AccountedJob* accounted = nullptr;
    const std::vector<AccountedStep>* accounted_steps = nullptr;

    // A dump may say that it did, and not when.
    [[nodiscard]] bool started() const { return start() || (accounted != nullptr && accounted->ran); }
    [[nodiscard]] std::optional<WallTime> start() const;
    // While it runs: its time limit, or its last reading.
    [[nodiscard]] std::optional<WallTime> end() const;
};

// Sets the record's name, user, account and partition.
void take_names(JobRecord& job, const JobIdentity& identity);

std::vector<Attempt> attempts_in(const std::vector<SlurmJob>& slurm_jobs);

// Gives each part to the attempt that it belongs to. Oldest first, with those yet to start last.
std::vector<Attempt> bind_parts(std::vector<Attempt> attempts, std::vector<NodeUsage> parts);

inline std::vector<Attempt> bind_attempts(const std::vector<SlurmJob>& slurm_jobs, std::vector<NodeUsage> parts) {
    return bind_parts(attempts_in(slurm_jobs), std::move(parts));
}

// The attempt that was asked for: one, or one for each component of a heterogeneous job.
// None if there is no such job or the viewer may not see it, and the two cannot be told apart.
std::vector<Attempt> select_attempts(std::vector<Attempt> attempts, const JobRequest& request, const Viewer& viewer);

// For whoever asks for an array by its number. Slurm gives that to the tasks that still wait, and in the end to the
// last.
Note array_note(const JobId& any_task);

// A value that has its default is unknown.
bool could_be_equal(const auto& a, const auto& b) {
    const std::remove_cvref_t<decltype(a)> unknown{};
    return a == unknown || b == unknown || a == b;
}

}  // namespace sjoule
