#pragma once

#include <string>

#include "core/model/usage.hpp"

namespace sjoule {

// What one of root's SPANK hooks tells the node's agent.
struct HookEvent {
    // The numbers are sent, and a running step keeps the plugin that it started with.
    enum class Kind : std::uint8_t { prolog = 0, step_start = 1, task_exit = 2, step_end = 3, epilog = 4 };

    Kind kind = Kind::prolog;
    MonoTime at;
    JobIdentity job;
    std::optional<int> interval_seconds;

    // From the prolog, whose environment is Slurm's own.
    std::string node;
    std::string slurm_conf;
    std::string gpus;
    std::string gpu_ids;  // The same GPUs as CUDA knows them: a MIG slice by its UUID.
    std::optional<int> node_count;

    // From a step's environment, which its user can influence.
    std::string step_gpus;
    std::optional<int> shards;

    std::string step;
    std::string job_cores;
    std::string step_cores;
    std::optional<std::int64_t> job_memory_mib;
    std::optional<int> task_pid;
    std::optional<int> wait_status;
    Reaped reaped;
    std::string counters;  // From a process of the job's user.
    // The GPUs' device files that the kernel denies to the whole job, such as "nvidia0,renderD128".
    std::string denied_devices{};
    std::optional<int> gpus_on_node{};  // From a step's environment.
    std::optional<int> spec_cores{};    // From the prolog: the cores that the job leaves to the system.
    // Under SlurmdParameters=contain_spank the sender is a short-lived child of slurmstepd, which has this pid.
    std::optional<int> contained_stepd_pid{};
    std::string step_name{};                     // From a step's environment.
    std::optional<int> slowdown_basis_points{};  // From --energy-save.
    // From a step's environment: it has --cpu-freq or --gpu-freq, or a time limit of its own.
    bool sets_frequency = false;
    bool has_step_time_limit = false;

    bool operator==(const HookEvent&) const = default;
};

// An event as it is written down, in case the agent should die.
struct HookNote {
    HookEvent event;
    int sender_pid = 0;
    MonoTime noted;
};

struct MissedEvents {
    std::vector<HookNote> notes;
    bool are_all = false;
};

// What the agent knows of the job, and a step cannot see.
struct HookReply {
    // When Slurm says that the job's time limit falls.
    std::optional<MonoTime> limit_anchor;
    std::optional<int> restart_count;
    bool awaits_extern_end = false;  // It must close the job's GPUs then, since no epilog hook will run.
};

}  // namespace sjoule
