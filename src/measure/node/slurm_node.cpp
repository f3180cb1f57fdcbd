#include "measure/node/slurm_node.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/text.hpp"
#include "measure/node/meter_notes.hpp"

namespace sjoule {
namespace {

constexpr Duration stale_after = 250ms;
constexpr Duration epilog_patience = 10s;

std::vector<int> indices(const std::string& list) { return parse_index_list(list).value_or(std::vector<int>{}); }

}  // namespace

SlurmNode::SlurmNode(Sampler& sampler, std::string node, std::string gres_conf, StepAccess access, FileWatch* files)
    : sampler_{sampler},
      node_{std::move(node)},
      gres_conf_{std::move(gres_conf)},
      access_{std::move(access)},
      files_{files} {}

SlurmNode::Job* SlurmNode::running_job(RawJobId raw_id) {
    const auto job = std::find_if(jobs_.begin(), jobs_.end(), [&](const Job& each) {
        return each.running() && each.usage().identity.raw_id == raw_id;
    });
    return job == jobs_.end() ? nullptr : &*job;
}

SlurmNode::Job& SlurmNode::admit(const HookEvent& event, MonoTime at) {
    Job* job = running_job(event.job.raw_id);
    // A second prolog belongs to a new attempt, and the last one's epilog was lost.
    if (job != nullptr && event.kind == HookEvent::Kind::prolog && job->usage().saw_prolog) {
        job->recorder->end(at);
        job = nullptr;
    }
    if (job == nullptr) {
        job = &jobs_.emplace_back();
        job->key = sampler_.begin_job(at);
        job->recorder = &sampler_.job(job->key);
        job->usage().node = node_;
        for (Job& other : jobs_) {
            if (&other == job || !other.running()) continue;
            other.had_company = job->had_company = true;
            other.usage().has_node_alone = false;
        }
    }
    job->usage().identity.fill_unknowns_from(event.job);
    if (event.interval_seconds) job->recorder->ask_for_interval(std::chrono::seconds{*event.interval_seconds});
    return *job;
}

bool SlurmNode::handle(const HookEvent& event, int sender_pid, MonoTime now) {
    const bool stale = now - event.at > stale_after;
    take(event, sender_pid, stale ? event.at : now);
    if (!stale && event.kind != HookEvent::Kind::task_exit) sampler_.sample(now);
    return !stale;
}

void SlurmNode::take(const HookEvent& event, int sender_pid, MonoTime at) {
    using Kind = HookEvent::Kind;
    if (event.kind == Kind::prolog) {
        take_prolog(admit(event, at), event);
    } else if (event.kind == Kind::step_start) {
        take_step_start(admit(event, at), event, sender_pid, at);
    } else if (Job* job = running_job(event.job.raw_id)) {
        // If Slurm skipped the prolog, the batch step's end is the first to say which attempt this is.
        job->usage().identity.fill_unknowns_from(event.job);
        job->recorder->note_reaped(event.step, event.reaped, event.wait_status);
        job->recorder->note_counters(event.step, event.counters);
        const bool ends_work = event.kind == Kind::epilog || (event.kind == Kind::step_end && event.step == "batch");
        if (ends_work && job->gpus && !job->cores.empty() && sampler_.meters().gpu_use() == GpuUse::paused) {
            add_note(job->usage(),
                     "The job ended while the GPUs were closed for another job's Epilog, so they were not read then.");
        }
        if (event.kind == Kind::step_end) end_step(*job, event.step, at);
        if (event.kind == Kind::epilog) job->recorder->end(at);
    }
    if (event.kind == Kind::prolog || event.kind == Kind::epilog) decide_gpus();
}

void SlurmNode::take_prolog(Job& job, const HookEvent& event) {
    job.prolog = event;
    job.usage().saw_prolog = true;
    job.usage().job_node_count = event.node_count.value_or(0);
    if (!event.node.empty() && event.node != node_) {
        name_fault_.fault(
            fmt::format("Slurm calls this node {0}, not {1}, so reports will name it as missing. "
                        "Set agent.node = \"{0}\".",
                        event.node, node_));
    }
    job.usage().gpu_count = static_cast<int>(indices(event.gpus).size());
    if (job.usage().gpu_count == 0) return;
    job.gpus.emplace(*job.recorder, sampler_.hardware().found, event, gres_conf_);
    job.gpus->note_denied_devices(event.denied_devices);
}

void SlurmNode::decide_gpus() {
    std::vector<JobGpus*> all;
    std::vector<GpuEvidence> evidence;
    for (Job& job : jobs_) {
        if (!job.running() || !job.gpus) continue;
        all.push_back(&*job.gpus);
        evidence.push_back(job.gpus->evidence());
    }
    const auto verdicts = identify_gpus(evidence);
    std::string fault;
    for (std::size_t i = 0; i < all.size(); ++i) {
        all[i]->hold(verdicts[i]);
        if (!verdicts[i]) fault = all[i]->fault();
    }
    if (!fault.empty()) {
        gpu_fault_.fault(fault);
    } else if (!all.empty()) {
        gpu_fault_ = {};
    }
}

void SlurmNode::observe_gpu_processes() {
    const GpuActivities& activities = sampler_.meters().gpus();
    const std::vector<GpuDevice>& gpus = sampler_.hardware().found.gpus;
    std::set<std::pair<std::size_t, int>> present;
    for (std::size_t gpu = 0; gpu < gpus.size(); ++gpu) {
        const auto activity = activities.find(gpus[gpu].uuid);
        if (activity == activities.end()) continue;
        for (const int pid : activity->second.pids.value_or(std::vector<int>{})) present.emplace(gpu, pid);
    }
    if (present == gpu_processes_) return;
    for (const auto& [gpu, pid] : present) {
        const std::string cgroup = gpu_processes_.contains({gpu, pid}) ? "" : access_.job_cgroup_of(pid);
        for (Job& job : jobs_) {
            if (job.running() && job.gpus && !cgroup.empty() && job.cgroup == cgroup) job.gpus->note_use(gpu);
        }
    }
    gpu_processes_ = std::move(present);
    decide_gpus();
}

void SlurmNode::hold_shards(Job& job, int shards) {
    job.shards = shards;
    if (job.gpus) job.gpus->set_shards(shards);
}

void SlurmNode::take_step_start(Job& job, const HookEvent& event, int stepd_pid, MonoTime at) {
    if (const auto cores = indices(event.job_cores); !cores.empty()) hold_cores(job, cores);
    if (event.job_memory_mib.value_or(0) > 0)
        job.usage().allocated_memory_bytes = *event.job_memory_mib * bytes_per_mib;
    // No prolog has the count. A step's may be fewer than the job's, or forged, so it serves until the hub has Slurm's.
    if (!job.hub_told_shards && event.shards > job.shards) hold_shards(job, *event.shards);
    // Without a prolog its GPUs cannot be measured, but the report must know that it has some.
    if (!job.usage().saw_prolog)
        job.usage().gpu_count = std::max(job.usage().gpu_count, event.gpus_on_node.value_or(0));
    if (job.prolog && job.gpus && !event.denied_devices.empty()) {
        // The prolog is what a checkpoint keeps.
        job.prolog->denied_devices = event.denied_devices;
        job.gpus->note_denied_devices(event.denied_devices);
        decide_gpus();
    }
    const auto cores = static_cast<int>(indices(event.step_cores).size());
    job.recorder->begin_step(event.step, cores, watch_step(job, event, stepd_pid), at,
                             is_numbered_step(event.step) ? indices(event.step_gpus) : std::vector<int>{});
}

std::unique_ptr<StepProbe> SlurmNode::watch_step(Job& job, const HookEvent& start, int stepd_pid) {
    job.steps[start.step] = {stepd_pid, start.task_pid};
    for (const int pid : {stepd_pid, start.task_pid.value_or(0)}) {
        if (job.gpus && job.cgroup.empty() && stepd_pid != 0) job.cgroup = access_.job_cgroup_of(pid);
    }
    auto probe = access_.open_probe(start, stepd_pid);
    files_.begin_step(job.usage(), start.step, probe->cgroup());
    return probe;
}

// Slurm numbers cores socket by socket.
void SlurmNode::hold_cores(Job& job, const std::vector<int>& cores) {
    const Topology& topology = sampler_.hardware().topology;
    std::vector<double> by_socket(topology.cores_by_socket.size());
    for (const int core : cores) {
        std::size_t socket = 0;
        for (int first = 0; socket + 1 < by_socket.size(); ++socket) {
            first += topology.cores_by_socket[socket];
            if (core < first) break;
        }
        by_socket[socket] += 1;
    }
    const int highest = *std::max_element(cores.begin(), cores.end());
    if (highest >= topology.cores() && job.usage().cores == 0) {
        job.usage().notes.push_back(fmt::format(
            "Slurm counts more cores than the {} found here, so shares may be too large until agent.cores is set.",
            topology.cores()));
        core_fault_.fault(job.usage().notes.back());
    }
    job.recorder->holding().cores_by_socket = by_socket;
    job.cores = cores;
    job.usage().cores = static_cast<int>(cores.size());
    job.usage().has_node_alone = !job.had_company && job.usage().cores >= topology.cores();
}

void SlurmNode::end_step(Job& job, const std::string& step, MonoTime at) {
    job.recorder->end_step(step, at);
    files_.end_step(job.usage(), step);
    job.steps.erase(step);
    if (step == "batch" || step == "extern") job.winding_down_since = at;
}

void SlurmNode::hear(const JobNews& news, MonoTime now) {
    Job* job = running_job(news.raw_id);
    if (job == nullptr || job->usage().first_seen != news.first_seen) return;
    if (news.time_limit_at) job->limit_anchor = job->recorder->calendar().mono(*news.time_limit_at);
    if (news.ended && !job->winding_down_since) job->winding_down_since = now;
    if (!news.ended && !std::exchange(job->hub_told_shards, true)) hold_shards(*job, news.shards);
}

bool SlurmNode::awaited_epilog_in_vain(const Job& job, MonoTime now) {
    return job.steps.empty() && job.winding_down_since && now - *job.winding_down_since > epilog_patience;
}

void SlurmNode::sweep(MonoTime now) {
    bool changed = false;
    for (Job& job : jobs_) {
        if (!job.running()) continue;
        // Slurm puts the limit off by the time suspended.
        if (job.recorder->suspended()) job.limit_anchor.reset();
        for (auto next = job.steps.begin(); next != job.steps.end();) {
            const auto& [step, processes] = *next++;
            if (access_.alive(processes.stepd_pid)) continue;
            end_step(job, std::string{step}, now);
            changed = true;
        }
        if (awaited_epilog_in_vain(job, now)) {
            job.recorder->end(now);
            changed = true;
        }
    }
    if (!changed) return;
    decide_gpus();
    sampler_.sample(now);
}

HookReply SlurmNode::reply_about(RawJobId raw_id) const {
    for (const Job& job : jobs_) {
        const JobIdentity& identity = job.usage().identity;
        if (job.running() && identity.raw_id == raw_id) return {job.limit_anchor, identity.restart_count};
    }
    return {};
}

GpuDemand SlurmNode::gpu_demand() const {
    GpuDemand demand;
    for (const Job& job : jobs_) {
        if (!job.running() || !job.gpus) continue;
        lower_to(demand.since, std::optional{job.recorder->tenure().start});
        demand.has_started = demand.has_started || !job.cores.empty() || !job.steps.empty();
    }
    return demand;
}

Findings SlurmNode::disagreements() const {
    Findings findings;
    for (const auto& [check, log, remedy] :
         {std::tuple{"node name", &name_fault_, "Restart sjouled after that."},
          std::tuple{"cores", &core_fault_, "Set it to slurm.conf's sockets x cores, and restart sjouled."},
          std::tuple{"GPUs", &gpu_fault_, "Compare gres.conf with the driver's list of GPUs, and restart sjouled."}}) {
        if (!log->current().empty()) findings.push_back(Finding::problem(check, log->current(), remedy));
    }
    return findings;
}

}  // namespace sjoule
