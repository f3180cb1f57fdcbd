#include "node/slurm_node.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "model/hostlist.hpp"
#include "model/text.hpp"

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
        job->recorder->note_reaped(event.step, event.reaped, event.wait_status);
        job->recorder->note_counters(event.step, event.counters);
        if (event.kind == Kind::step_end) end_step(*job, event.step, at);
        if (event.kind == Kind::epilog) job->recorder->end(at);
    }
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
    take_gpus(job, event);
}

void SlurmNode::take_gpus(Job& job, const HookEvent& prolog) {
    job.allotment = {indices(prolog.gpus), prolog.gpu_ids, prolog.node, prolog.slurm_conf, gres_conf_};
    job.usage().gpu_count = static_cast<int>(job.allotment.indices.size());
    if (job.allotment.indices.empty()) return;
    const Discovery& found = sampler_.hardware().found;
    auto gpus = find_allotted_gpus(found, job.allotment);
    // A job with all of them has each, though which is which stays unknown.
    if (!gpus && found.gpu_fault.empty() && job.allotment.indices.size() == found.gpus.size()) {
        gpus = std::vector<std::size_t>(found.gpus.size());
        std::iota(gpus->begin(), gpus->end(), 0);
        job.gpus_in_order = false;
    }
    // A prolog that a step sets off has that step's nodes, and the GPUs of the job's node in the same position.
    const auto listed = expand_hostlist(prolog.job.hostlist).value_or(std::vector<std::string>{});
    if (!listed.empty() && std::ssize(listed) < prolog.node_count.value_or(0)) {
        gpus = fail("Slurm may have named another node's, as it does without PrologFlags=Contain");
    }
    if (!gpus) {
        Holding& holding = job.recorder->holding();
        const bool in_rest = found.gpus.empty() && found.has_meter_of(Part::rest);
        holding.unmetered_gpus = in_rest ? job.usage().gpu_count : 0;
        holding.has_unmatched_gpus = !in_rest;
        job.usage().notes.push_back(fmt::format(
            "GPU energy is {}: {}.", in_rest ? "in the rest of the node" : "left out", gpus.error().message));
        gpu_fault_.fault(job.usage().notes.back());
        return;
    }
    gpu_fault_ = {};
    job.gpus = std::move(*gpus);
    hold_gpus(job, 0);
}

void SlurmNode::hold_gpus(Job& job, int shards) {
    const std::string note =
        "The job holds shards of a GPU. Its watts are the job's share, and its activity is unknown.";
    job.shards = shards;
    bool shared = false;
    for (std::size_t i = 0; i < job.gpus.size(); ++i) {
        const double fraction = fraction_in_shards(sampler_.hardware().found, job.allotment, job.gpus[i], shards);
        job.recorder->gpus().hold(job.gpus[i], fraction,
                                  job.gpus_in_order ? std::optional{job.allotment.indices[i]} : std::nullopt);
        shared = shared || fraction < 1;
    }
    job.recorder->gpus().hide_activity(shared);
    std::erase(job.usage().notes, note);
    if (shared) job.usage().notes.push_back(note);
}

void SlurmNode::take_step_start(Job& job, const HookEvent& event, int stepd_pid, MonoTime at) {
    if (const auto cores = indices(event.job_cores); !cores.empty()) hold_cores(job, cores);
    if (event.job_memory_mib.value_or(0) > 0)
        job.usage().allocated_memory_bytes = *event.job_memory_mib * bytes_per_mib;
    // No prolog has the count. A step's may be fewer than the job's, or forged, so it serves until the hub has Slurm's.
    if (!job.hub_told_shards && event.shards > job.shards) hold_gpus(job, *event.shards);
    const auto cores = static_cast<int>(indices(event.step_cores).size());
    job.recorder->begin_step(event.step, cores, watch_step(job, event, stepd_pid), at,
                             is_numbered_step(event.step) ? indices(event.step_gpus) : std::vector<int>{});
}

std::unique_ptr<StepProbe> SlurmNode::watch_step(Job& job, const HookEvent& start, int stepd_pid) {
    job.steps[start.step] = {stepd_pid, start.task_pid};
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
    if (!news.ended && !std::exchange(job->hub_told_shards, true)) hold_gpus(*job, news.shards);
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
    if (changed) sampler_.sample(now);
}

HookReply SlurmNode::reply_about(RawJobId raw_id) const {
    for (const Job& job : jobs_) {
        const JobIdentity& identity = job.usage().identity;
        if (job.running() && identity.raw_id == raw_id) return {job.limit_anchor, identity.restart_count};
    }
    return {};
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
