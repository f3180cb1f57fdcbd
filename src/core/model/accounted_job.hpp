#pragma once

#include <algorithm>
#include <deque>
#include <vector>

#include "core/model/compact.hpp"
#include "core/model/slurm_job.hpp"

// What Slurm's accounting says of jobs, whichever form it came in. Unknown is empty. Times are Unix seconds.
namespace sjoule {

inline std::optional<WallTime> moment(Packed<std::uint32_t> unix_seconds) {
    return unix_seconds ? std::optional{from_unix_seconds(*unix_seconds)} : std::nullopt;
}

// A state is kept as a Word, which is smaller than a JobState.
std::optional<JobState> state_of(const auto& job_or_step)
    requires std::same_as<decltype(job_or_step.state), Word>
{
    return JobState::parse(job_or_step.state.view());
}

struct AccountedStep {
    Word id;  // "batch", "0", "0+1".
    Word name;
    Word state;  // One word, as for a job.
    Packed<std::uint32_t> start;
    Packed<std::uint32_t> elapsed_seconds;
    Packed<std::uint32_t> cpus;
    std::optional<std::uint8_t> exit_status;
    std::optional<std::uint8_t> signal;
    Packed<std::int64_t> cpu_milliseconds;
    Packed<std::int64_t> peak_bytes;  // Of its tasks together.
    Packed<std::int64_t> joules;      // Of its whole nodes.

    bool operator==(const AccountedStep&) const = default;
};

// Whether it had its nodes to itself. The numbers are stored.
enum class Sharing : std::uint8_t {
    untold = 0,     // The records lack its nodes or its times.
    none_seen = 1,  // These records show no other job beside it, and no larger one on its nodes.
    exclusive = 2,  // Slurm says that no other job could run there, or it held all of their CPUs.
    shared = 3,     // Another job ran on one of them while it did.
    partial = 4     // They have more CPUs than it held.
};

// A site can keep a few of a node's CPUs for the system, and no job gets those.
constexpr bool holds_all_cpus(double held, double all) { return held >= 0.875 * all; }

// What a shell and srun hold on a node, at most.
constexpr std::int64_t bytes_of_a_launcher = std::int64_t{32} << 20U;

// One attempt, with its steps summed up.
struct AccountedJob {
    Word task_list;  // "2-10%3", for an array's tasks that share one record. Then `id` is the array's number.
    Word cluster;
    Word name;
    Word user;
    Word account;
    Word partition;
    Word state;     // One whole word: "CANCELLED", without "by 1234".
    Word hostlist;  // Empty if it was given no nodes.
    Word gpu_type;  // Of most of its GPUs: "a100", "h200_4g.71gb".
    Word tag;
    Word rule;  // This, `engine` and the two hashes are its WorkflowLabels.

    Packed<std::int64_t> cpu_milliseconds;  // Unknown, not 0, where the steps that would tell are absent or running.
    Packed<std::int64_t> allocated_bytes;   // On all of its nodes.
    Packed<std::int64_t> peak_bytes;        // Of the steps that ran at one time.
    Packed<std::int64_t> joules;            // ConsumedEnergy, if it is believable.
    Packed<std::int64_t> read_bytes;
    Packed<std::int64_t> write_bytes;

    JobId id;
    Packed<RawJobId> raw_id;
    Packed<std::uint32_t> uid;
    std::uint32_t tasks = 1;  // How many `task_list` names; at least, if Slurm cut it short.
    Packed<std::uint32_t> submit;
    Packed<std::uint32_t> start;  // Unknown if it never ran.
    Packed<std::uint32_t> end;
    Packed<std::uint32_t> elapsed_seconds;
    Packed<std::uint32_t> suspended_seconds;
    Packed<std::uint32_t> limit_seconds;
    Packed<std::uint32_t> cpus;
    Packed<std::uint32_t> nodes;
    Packed<std::uint32_t> gpus;       // 0 only where the records show that Slurm accounts for GPUs.
    Packed<std::uint32_t> gpu_parts;  // Shards, or with `uses_mps` parts of MPS. They are of one GPU on each node.
    Packed<float> mean_cpus;  // Only of a record that join_pieces() made, whose `cpus` are the most that it held.
    Packed<std::uint32_t> last_cpus;           // Likewise.
    Packed<float> gpu_boards;                  // `gpus`, with MIG slices and shards as fractions.
    Packed<float> gpu_peak_utilization;        // Slurm's high-water mark, from 0 to 1, as a mean over its GPUs.
    Packed<std::uint32_t> gpu_peak_mib;        // Of one GPU, at most.
    Packed<std::uint32_t> gpu_total_peak_mib;  // Of all of them together.
    Packed<std::uint32_t> node_peak_mib;       // An upper estimate of the peak on its fullest node.
    Packed<std::uint32_t> numbered_steps;      // Unknown if the records list none of its steps.
    Packed<std::uint32_t> step_tasks;          // Of each numbered step, if they are alike and ran one at a time.
    Packed<std::uint32_t> step_list;           // Its place in AccountedHistory::step_lists.
    Packed<std::uint32_t> run_hash;
    Packed<std::uint32_t> folder_hash;
    std::optional<Engine> engine;
    std::optional<std::uint16_t> restarts;
    std::optional<std::uint8_t> exit_status;
    std::optional<std::uint8_t> signal;
    std::optional<std::uint8_t> cpus_per_core;
    Sharing sharing = Sharing::untold;
    bool ran = true;                // False if it is known to be waiting, or never to have started.
    bool asked_all_memory = false;  // --mem=0
    bool is_interactive = false;    // Its steps are listed, and none is a batch script.
    bool uses_mps = false;
    bool steps_overlap = false;         // Its peak is the sum of several steps' peaks.
    bool has_unrecorded_steps = false;  // Some were running when it was resized.
    bool lacks_earlier_pieces = false;  // It was resized, and this is only the time since.
    bool pieces_may_overlap = false;    // It was resized, and no times show how long it had each size.
    bool size_is_estimated = false;     // It was resized, and Slurm overwrote an earlier size.
    bool may_hold_gpus = false;  // Its request, its steps or its nodes have some, whether or not `gpus` is known.
    // Slurm's own figure is a sum over steps. So this tells of one that was written into its accounting afterwards.
    bool energy_was_written = false;  // Each of its steps has 0 J.
    // Slurm gave a figure that cannot be true.
    bool energy_rejected = false;
    bool cpu_time_rejected = false;
    bool memory_rejected = false;

    // With the time suspended, through which the nodes' meters run on.
    [[nodiscard]] Packed<std::uint32_t> wall_seconds() const {
        return start && end && *end >= *start ? std::max(*end - *start, elapsed_seconds.value_or(0)) : elapsed_seconds;
    }

    // Slurm has it running long past its limit, and has lost track of it.
    [[nodiscard]] bool is_runaway() const {
        constexpr std::uint64_t day = 86400;
        return elapsed_seconds && !end && *elapsed_seconds > limit_seconds.value_or(365 * day) + day &&
               state_of(*this) == JobState::running;
    }

    bool operator==(const AccountedJob&) const = default;
};

struct AccountedHistory {
    WordPool words;
    std::deque<AccountedJob> jobs;  // Each attempt once, in the order of the records.
    std::deque<std::vector<AccountedStep>> step_lists;
    std::int64_t skipped_rows = 0;

    [[nodiscard]] const std::vector<AccountedStep>* steps_of(const AccountedJob& job) const {
        return job.step_list ? &step_lists.at(*job.step_list) : nullptr;
    }
};

std::string accounted_id(const AccountedJob& job);

WorkflowLabels workflow_labels_of(const AccountedJob& job);

// The record as if the controller had given it.
SlurmJob as_slurm_job(const AccountedJob& record);

// The hub learns of waiting jobs from the queue, and cannot tell a job with no times from another of the same id.
inline bool is_importable(const AccountedJob& job) {
    return state_of(job) != JobState::pending && (job.submit || job.start);
}

// Slurm's own limit.
constexpr std::size_t most_array_tasks = 4'000'001;

// "1,3,8-10%2" is 1, 3, 8, 9 and 10. Empty if it is malformed, cut short, or names more than `most`.
std::optional<std::vector<std::uint32_t>> expand_task_list(std::string_view list, std::size_t most);

}  // namespace sjoule
