#pragma once

#include <string>
#include <vector>

#include "core/model/job_id.hpp"
#include "core/model/job_state.hpp"
#include "core/model/units.hpp"
#include "core/model/workflow_labels.hpp"

namespace sjoule {

// What both Slurm's controller and its hooks on a node can say of an attempt. Empty is unknown.
struct JobIdentity {
    RawJobId raw_id = 0;
    std::optional<int> restart_count;
    std::optional<JobId> alias;
    std::optional<std::uint32_t> uid;
    std::string user;
    std::string account;
    std::string partition;
    std::string name;
    std::string hostlist;
    std::optional<int> cpus;
    std::string tag{};

    void fill_unknowns_from(const JobIdentity& other);
    bool operator==(const JobIdentity&) const = default;
};

// What the planner needs of a job in the queue.
struct QueuePlace {
    std::uint32_t array = 0;  // Its array's number, if it has one.
    int most_tasks_at_once = 0;
    // What it holds or asks for.
    int nodes = 0;
    int cpus = 0;
    int gpus = 0;
    std::int64_t memory_bytes = 0;
    bool whole_nodes = false;
    bool has_deadline = false;
    // While it is pending.
    std::optional<WallTime> begin{};
    bool is_held = false;
    bool lacks_only_room = false;

    bool operator==(const QueuePlace&) const = default;
};

// The backfill scheduler writes a year into a job that it starts with no limit.
constexpr std::chrono::days stands_for_no_limit{365};

// Slurm's record of one attempt, which (raw id, submit) names.
struct SlurmJob {
    JobIdentity identity;
    WallTime submit;
    std::optional<WallTime> start;
    std::optional<WallTime> end;  // While it runs: when its time limit falls.
    std::optional<JobState> state;
    std::optional<std::chrono::seconds> time_limit;
    std::optional<int> gpus;
    std::optional<std::int64_t> memory_bytes;
    std::vector<int> shards_by_node;  // In the order of its hosts; empty if it has none.
    bool asked_all_memory = false;    // --mem=0
    std::string waiting_tasks{};      // "2-10%3": the tasks of an array that still share this record.
    // Only the controller gives these.
    std::optional<bool> is_batch{};
    std::string qos{};
    std::string reservation{};
    bool uses_mps = false;
    // How it asked for its resources: "--ntasks=2 --gpus=a100:2 --mem-per-cpu=100M". Memory that it got by default has
    // slurm.conf's name, as in "DefMemPerCPU=100M". An option whose value the queue does not show has none,
    // and one that the job may or may not have used has "?".
    std::string options{};
    WorkflowLabels workflow{};
    // These are not stored.
    std::string admin_comment{};
    QueuePlace place{};

    bool operator==(const SlurmJob&) const = default;
};

// As people name it, and as Slurm's commands must be given it: an array's last task has the array's number.
inline JobId id_of(const SlurmJob& job) { return job.identity.alias.value_or(JobId{job.identity.raw_id}); }

}  // namespace sjoule
