#pragma once

#include <functional>
#include <list>

#include "core/model/finding.hpp"
#include "core/model/hook_event.hpp"
#include "core/model/job_request.hpp"
#include "core/system/log.hpp"
#include "measure/node/gpu_processes.hpp"
#include "measure/node/job_files.hpp"
#include "measure/node/job_gpus.hpp"
#include "measure/node/sampler.hpp"
#include "measure/sensors/freezer_watch.hpp"

namespace sjoule {

// To suspend a job, Slurm sends its tasks SIGTSTP, waits this long, and then freezes it.
Duration suspend_grace_in(std::string_view slurm_conf);

// How the processes of a step are reached; tests stand in for it.
struct StepAccess {
    std::function<std::unique_ptr<StepProbe>(const HookEvent& start, int stepd_pid)> open_probe;
    std::function<bool(int pid)> alive;
    // Whether the process that has this pid now had it then.
    std::function<bool(int pid, MonoTime then)> was_there{};
    // The cgroup of the Slurm job that a process is in; empty if it is in none.
    std::function<std::string(int pid)> job_cgroup_of = [](int) { return std::string{}; };
    // The texts of Slurm's files, given the path of slurm.conf.
    using ReadConf = std::function<std::string(const std::string& slurm_conf_path)>;
    ReadConf slurm_conf = [](const std::string&) { return std::string{}; };
    ReadConf cgroup_conf = slurm_conf;
};

StepAccess local_step_access(const FreezerWatch& freezers);

// Of the running jobs that Slurm gave GPUs.
struct GpuDemand {
    std::optional<MonoTime> since;  // When the oldest began.
    bool has_started = false;       // One has had a step, so the site's Prolog has ended.
};

// What a running job holds and has asked for. The pointer is good until the next event.
struct JobOnNode {
    JobRecorder* recorder = nullptr;
    SlowdownRequest slowdown_request;
    GpuSet gpus;
    int shards = 0;
    bool cores_are_confined = false;
    bool is_winding_down = false;  // Its work has ended, and its epilog is yet to come.
};

// The Slurm jobs on one node, as root's hooks tell of them.
class SlurmNode {
public:
    SlurmNode(Sampler& sampler, std::string node, std::string gres_conf, StepAccess access, FileWatch* files = nullptr);

    // False for an event that waited for a stalled agent. That keeps its own time, and its reading
    // is left to the caller, who should first let the events behind it into the ledger.
    bool handle(const HookEvent& event, int sender_pid, MonoTime now);
    void hear(const JobNews& news, MonoTime now);
    // Ends steps and jobs whose last event was lost.
    void sweep(MonoTime now);
    // Slurm has just written to the freezer of some step.
    void follow_freezers(MonoTime now);
    // Checks each job's GPUs against those on which the latest readings found its processes.
    void observe_gpu_processes();

    void save(const std::function<void(const SavedJob&)>& on_job) const;
    // Before any event, with a sampler that was made from the checkpoint's ledger.
    void resume(const Checkpoint& checkpoint, const MissedEvents& missed, MonoTime now);

    [[nodiscard]] HookReply reply_about(RawJobId raw_id) const;

    // Whether the site's Epilog of a job with GPUs follows this event.
    [[nodiscard]] bool precedes_gpu_epilog(const HookEvent& event) const;
    [[nodiscard]] bool has_running_jobs() const { return std::ranges::any_of(jobs_, &Job::running); }
    [[nodiscard]] bool has_request_for_slowdown() const {
        return std::ranges::any_of(jobs_, [](const Job& job) { return job.slowdown_request.basis_points.has_value(); });
    }
    void rename(std::string node) { node_ = std::move(node); }

    [[nodiscard]] GpuDemand gpu_demand() const;

    // Where Slurm's idea of this node has differed from ours.
    [[nodiscard]] Findings disagreements() const;

    [[nodiscard]] std::vector<JobIdentity> identities() const;
    [[nodiscard]] std::map<RawJobId, std::uint32_t> owners_of_running_jobs() const;
    [[nodiscard]] std::vector<JobOnNode> running_jobs() const;
    // Null unless the job is running.
    JobRecorder* recorder_of(RawJobId raw_id);
    // Reads these jobs afresh, but no more than once a second: a user must not time RAPL finely.
    void refresh(const JobRequest& request, MonoTime now);
    [[nodiscard]] std::vector<UsageUpdate> snapshots(const JobRequest& request, MonoTime asked_at) const;

    [[nodiscard]] bool has_final_update() const;
    using OnUpdate = std::function<void(const UsageUpdate&)>;
    void show_unsent_updates(const OnUpdate& on_update) const;
    void take_updates(std::int64_t sequence, const OnUpdate& on_update);
    // An ended job is kept until the hub has its last batch, or for an hour.
    void forget_delivered(std::int64_t acknowledged_sequence, MonoTime now);

private:
    struct Job {
        Sampler::JobKey key = 0;
        JobRecorder* recorder = nullptr;
        std::map<std::string, StepProcesses> steps;  // Those that run.
        std::optional<HookEvent> prolog;
        std::vector<int> cores;
        std::optional<MonoTime> winding_down_since;
        std::optional<MonoTime> limit_anchor;
        std::optional<MonoTime> refreshed_at;
        std::optional<std::int64_t> final_sequence;
        bool had_last_look = false;
        bool shared_node = false;
        std::string cgroup;
        std::optional<JobGpus> gpus;  // Empty if Slurm gave it none here.
        int shards = 0;
        bool hub_told_shards = false;
        SlowdownRequest slowdown_request;
        bool cores_are_confined = false;  // It is looked up only for a job that holds a whole socket.

        [[nodiscard]] NodeUsage& usage() const { return recorder->usage(); }
        [[nodiscard]] bool running() const { return !recorder->lifetime().end; }
        // Under PrologFlags=RunInJob, Slurm runs no plugin's prolog or epilog. The extern step stands for both.
        [[nodiscard]] bool lasts_as_extern_step() const { return prolog && prolog->step == "extern"; }
    };

    Job* running_job(RawJobId raw_id);
    Job& admit(const HookEvent& event, MonoTime at);
    void take(const HookEvent& event, int sender_pid, MonoTime at);
    void take_prolog(Job& job, const HookEvent& event);
    void take_extern_as_prolog(Job& job, const HookEvent& start);
    static void leave_gpus_out(Job& job, int count);
    void take_step_start(Job& job, const HookEvent& event, int stepd_pid, MonoTime at);
    std::unique_ptr<StepProbe> watch_step(Job& job, const HookEvent& start, int stepd_pid);
    void decide_gpus();
    static void hold_shards(Job& job, int shards);
    void hold_cores(Job& job, const std::vector<int>& cores, const std::string& slurm_conf);
    void end_step(Job& job, const std::string& step, MonoTime at);
    static bool epilog_timed_out(const Job& job, MonoTime now);

    [[nodiscard]] int pid_if_unchanged(int pid, MonoTime known_at) const;
    void resume_job(const SavedJob& saved, MonoTime settled);
    void take_missed(const HookNote& note);
    bool end_vanished_steps_and_jobs(MonoTime settled, MonoTime now);

    Sampler& sampler_;
    std::string node_;
    std::string gres_conf_;
    StepAccess access_;
    std::list<Job> jobs_;
    JobFileTracker files_;
    GpuProcesses gpu_processes_;
    FaultLog name_fault_;
    FaultLog core_fault_;
    FaultLog gpu_fault_;
};

}  // namespace sjoule
