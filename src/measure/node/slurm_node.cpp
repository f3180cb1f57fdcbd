#include "measure/node/slurm_node.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/model/notes.hpp"
#include "core/model/text.hpp"
#include "slurm/conf/node_conf.hpp"

namespace sjoule {
namespace {

constexpr Duration stale_after = 250ms;
constexpr Duration epilog_timeout = 10s;
constexpr std::size_t most_undelivered_jobs = 256;

std::vector<int> indices(const std::string& list) { return parse_index_list(list).value_or(std::vector<int>{}); }

void add_to_request(SlowdownRequest& request, const HookEvent& event) {
    lower_to(request.basis_points, event.slowdown_basis_points);
    request.sets_frequency = request.sets_frequency || event.sets_frequency;
    request.has_step_time_limit = request.has_step_time_limit || event.has_step_time_limit;
    if (event.kind == HookEvent::Kind::step_start && event.step != "extern") request.has_run_a_step = true;
}

bool confines_cores(const StepAccess& access, const std::string& slurm_conf) {
    return conf_value(access.slurm_conf(slurm_conf), "taskplugin").find("cgroup") != std::string::npos &&
           is_turned_on(access.cgroup_conf(slurm_conf), "constraincores");
}

}  // namespace

SlurmNode::SlurmNode(Sampler& sampler, std::string node, std::string gres_conf, StepAccess access, FileWatch* files)
    : sampler_{sampler},
      node_{std::move(node)},
      gres_conf_{std::move(gres_conf)},
      access_{std::move(access)},
      files_{files} {}

SlurmNode::Job* SlurmNode::running_job(RawJobId raw_id) {
    const auto job = std::ranges::find_if(
        jobs_, [&](const Job& each) { return each.running() && each.usage().identity.raw_id == raw_id; });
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
            other.shared_node = job->shared_node = true;
            other.usage().has_node_alone = false;
        }
    }
    job->usage().identity.fill_unknowns_from(event.job);
    add_to_request(job->slowdown_request, event);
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
            add_note(job->usage().notes, notes::gpus_closed_at_end());
        }
        if (event.kind == Kind::step_end) end_step(*job, event.step, at);
        if (event.kind == Kind::epilog) job->recorder->end(at);
    }
    if (event.kind == Kind::prolog || event.kind == Kind::epilog || event.step == "extern") decide_gpus();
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

void SlurmNode::take_extern_as_prolog(Job& job, const HookEvent& start) {
    if (conf_value(access_.slurm_conf(start.slurm_conf), "prologflags").find("runinjob") == std::string::npos) return;
    HookEvent prolog = start;
    prolog.node = node_;
    if (is_turned_on(access_.cgroup_conf(start.slurm_conf), "constraindevices")) {
        const GpuAllocation permitted = with_permitted_gpus({{}, "", node_, start.slurm_conf, gres_conf_},
                                                            sampler_.hardware().found, start.denied_devices);
        prolog.gpus = fmt::format("{}", fmt::join(permitted.indices, ","));
        prolog.gpu_ids = permitted.ids;
    }
    take_prolog(job, prolog);
}

// A step's environment names GPUs too, but its user could name a neighbour's there.
void SlurmNode::leave_gpus_out(Job& job, int count) {
    job.usage().gpu_count = std::max(job.usage().gpu_count, count);
    job.recorder->holding().has_unmatched_gpus = true;
    add_note(job.usage().notes,
             notes::gpus_left_out(
                 "under PrologFlags=RunInJob, only whole GPUs with ConstrainDevices=yes can be told apart"));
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
    const auto fresh = gpu_processes_.observe(gpus, activities, access_.job_cgroup_of);
    for (Job& job : jobs_) {
        if (!job.running() || !job.gpus) continue;
        for (const auto& [gpu, cgroup] : fresh.value_or(std::vector<GpuProcesses::Use>{})) {
            if (!cgroup.empty() && job.cgroup == cgroup) job.gpus->note_use(gpu);
        }
        for (const std::size_t gpu : job.gpus->evidence().held) {
            const auto activity = activities.find(gpus[gpu].uuid);
            job.recorder->gpus().note_process_activity(
                gpu, activity == activities.end() ? std::nullopt
                                                  : gpu_processes_.activity_of(job.cgroup, gpu, activity->second));
        }
    }
    if (fresh) decide_gpus();
}

void SlurmNode::hold_shards(Job& job, int shards) {
    job.shards = shards;
    if (job.gpus) job.gpus->set_shards(shards);
}

void SlurmNode::take_step_start(Job& job, const HookEvent& event, int stepd_pid, MonoTime at) {
    if (event.step == "extern" && !job.prolog) take_extern_as_prolog(job, event);
    if (job.lasts_as_extern_step() && !job.gpus && event.gpus_on_node > 0) leave_gpus_out(job, *event.gpus_on_node);
    if (const auto cores = indices(event.job_cores); !cores.empty() && cores != job.cores)
        hold_cores(job, cores, event.slurm_conf);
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
    job.recorder->name_step(event.step, event.step_name);
    // The tasks' CPU time is then known only to a tick of the kernel, in each of its two parts.
    if (event.contained_stepd_pid) job.recorder->allow_unwaited(event.step, 20ms);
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
void SlurmNode::hold_cores(Job& job, const std::vector<int>& cores, const std::string& slurm_conf) {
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
        job.usage().notes.push_back(notes::more_cores_in_slurm(topology.cores()));
        core_fault_.fault(job.usage().notes.back().text);
    }
    // The cores that Slurm keeps for the system work for whoever has all the others.
    const auto lacking = topology.cores() - static_cast<int>(cores.size());
    const auto reserved = [&] {
        return std::max(job.prolog ? job.prolog->spec_cores.value_or(0) : 0,
                        reserved_cores(access_.slurm_conf(slurm_conf), node_, topology.threads_per_core));
    };
    const bool has_all = lacking <= 0 || lacking <= reserved();
    if (lacking > 0 && has_all) by_socket.assign(topology.cores_by_socket.begin(), topology.cores_by_socket.end());
    const bool has_a_socket = !std::ranges::equal(by_socket, topology.cores_by_socket, std::less{});
    job.cores_are_confined = has_a_socket && confines_cores(access_, slurm_conf);
    job.recorder->holding().cores_by_socket = by_socket;
    job.cores = cores;
    job.usage().cores = static_cast<int>(cores.size());
    job.usage().has_node_alone = !job.shared_node && has_all;
}

void SlurmNode::end_step(Job& job, const std::string& step, MonoTime at) {
    job.recorder->end_step(step, at);
    files_.end_step(job.usage(), step);
    job.steps.erase(step);
    if (step == "batch" || step == "extern") job.winding_down_since = at;
    if (step == "extern" && job.lasts_as_extern_step()) job.recorder->end(at);
}

void SlurmNode::hear(const JobNews& news, MonoTime now) {
    Job* job = running_job(news.raw_id);
    if (job == nullptr || job->usage().first_seen != news.first_seen) return;
    if (news.time_limit_at) job->limit_anchor = job->recorder->calendar().mono(*news.time_limit_at);
    if (news.ended && !job->winding_down_since) job->winding_down_since = now;
    if (!news.ended && !std::exchange(job->hub_told_shards, true)) hold_shards(*job, news.shards);
}

bool SlurmNode::epilog_timed_out(const Job& job, MonoTime now) {
    return job.steps.empty() && job.winding_down_since && now - *job.winding_down_since > epilog_timeout;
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
        if (epilog_timed_out(job, now)) {
            job.recorder->end(now);
            changed = true;
        }
    }
    if (!changed) return;
    decide_gpus();
    sampler_.sample(now);
}

void SlurmNode::follow_freezers(MonoTime now) {
    bool changed = false;
    for (Job& job : jobs_) {
        if (!job.running()) continue;
        // Slurm thaws a step to kill it. No hook runs between that and the removal of the extern step's cgroup.
        job.recorder->read_cpu_of("extern", now);
        if (job.recorder->is_frozen_now() == job.recorder->suspended()) continue;
        changed = true;
        if (job.recorder->suspended()) {
            job.recorder->thaw(now);
        } else {
            job.recorder->freeze(now, suspend_grace_in(access_.slurm_conf(job.prolog ? job.prolog->slurm_conf : "")));
        }
    }
    if (changed) sampler_.sample(now);
}

HookReply SlurmNode::reply_about(RawJobId raw_id) const {
    for (const Job& job : jobs_) {
        const JobIdentity& identity = job.usage().identity;
        if (job.running() && identity.raw_id == raw_id)
            return {job.limit_anchor, identity.restart_count, job.lasts_as_extern_step() && job.gpus};
    }
    return {};
}

bool SlurmNode::precedes_gpu_epilog(const HookEvent& event) const {
    if (event.kind == HookEvent::Kind::epilog) return !event.gpus.empty();
    return event.kind == HookEvent::Kind::step_end && event.step == "extern" &&
           reply_about(event.job.raw_id).awaits_extern_end;
}

GpuDemand SlurmNode::gpu_demand() const {
    GpuDemand demand;
    for (const Job& job : jobs_) {
        if (!job.running() || !job.gpus) continue;
        lower_to(demand.since, std::optional{job.recorder->lifetime().start});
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

std::vector<JobIdentity> SlurmNode::identities() const {
    std::vector<JobIdentity> identities;
    for (const Job& job : jobs_) {
        JobIdentity& brief = identities.emplace_back();
        brief.raw_id = job.usage().identity.raw_id;
        brief.alias = job.usage().identity.alias;
        brief.uid = job.usage().identity.uid;
    }
    return identities;
}

std::map<RawJobId, std::uint32_t> SlurmNode::owners_of_running_jobs() const {
    std::map<RawJobId, std::uint32_t> owners;
    for (const Job& job : jobs_) {
        const JobIdentity& identity = job.usage().identity;
        if (job.running() && identity.uid) owners[identity.raw_id] = *identity.uid;
    }
    return owners;
}

std::vector<JobOnNode> SlurmNode::running_jobs() const {
    std::vector<JobOnNode> running;
    for (const Job& job : jobs_) {
        if (!job.running()) continue;
        running.push_back({job.recorder, job.slowdown_request, job.gpus ? job.gpus->evidence().held : GpuSet{},
                           job.shards, job.cores_are_confined, job.winding_down_since.has_value()});
    }
    return running;
}

JobRecorder* SlurmNode::recorder_of(RawJobId raw_id) {
    const Job* job = running_job(raw_id);
    return job != nullptr ? job->recorder : nullptr;
}

void SlurmNode::refresh(const JobRequest& request, MonoTime now) {
    std::vector<NodeUsage*> read;
    for (Job& job : jobs_) {
        if (!job.running() || !request.names(job.usage().identity)) continue;
        // The report at a job's end is current however recently someone looked, but only once.
        const bool last_look = request.ending && !std::exchange(job.had_last_look, true);
        if (!last_look && job.refreshed_at && now - *job.refreshed_at < 1s) continue;
        job.refreshed_at = now;
        // So that the series in a report file reach as far as its totals.
        if (last_look) {
            job.recorder->close_span(now);
            sampler_.meters().hurry(now);
        }
        job.recorder->read_memory_and_io(now);
        read.push_back(&job.usage());
    }
    files_.update(read);
    if (!read.empty()) sampler_.sample(now);
}

std::vector<UsageUpdate> SlurmNode::snapshots(const JobRequest& request, MonoTime asked_at) const {
    std::vector<UsageUpdate> updates;
    for (const Job& job : jobs_) {
        if (!request.names(job.usage().identity)) continue;
        NodeUsage& usage = updates.emplace_back(job.recorder->snapshot()).usage;
        if (!usage.ended && !sampler_.settled(asked_at)) usage.shortfall = notes::slow_meter();
    }
    return updates;
}

bool SlurmNode::has_final_update() const {
    return std::ranges::any_of(jobs_, [](const Job& job) { return job.usage().ended && !job.final_sequence; });
}

void SlurmNode::show_unsent_updates(const OnUpdate& on_update) const {
    for (const Job& job : jobs_) {
        if (!job.final_sequence) on_update(job.recorder->unsent());
    }
}

void SlurmNode::take_updates(std::int64_t sequence, const OnUpdate& on_update) {
    std::vector<NodeUsage*> unsent;
    for (const Job& job : jobs_) {
        if (!job.final_sequence) unsent.push_back(&job.usage());
    }
    files_.update(unsent);
    for (Job& job : jobs_) {
        if (job.final_sequence) continue;
        on_update(job.recorder->take_update());
        if (job.usage().ended) job.final_sequence = sequence;
    }
}

void SlurmNode::forget_delivered(std::int64_t acknowledged_sequence, MonoTime now) {
    auto ended = static_cast<std::size_t>(
        std::count_if(jobs_.begin(), jobs_.end(), [](const Job& job) { return job.final_sequence.has_value(); }));
    jobs_.remove_if([&](const Job& job) {
        if (!job.final_sequence) return false;
        const bool crowded = ended-- > most_undelivered_jobs;
        if (!crowded && *job.final_sequence > acknowledged_sequence && now - *job.recorder->lifetime().end < 1h)
            return false;
        sampler_.forget_job(job.key);
        return true;
    });
}

}  // namespace sjoule
