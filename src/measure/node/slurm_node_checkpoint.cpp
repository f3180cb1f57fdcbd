// How a node's jobs go into the checkpoint, and how a new agent takes them up again.
#include <sys/wait.h>

#include <algorithm>

#include "core/model/notes.hpp"
#include "measure/node/slurm_node.hpp"

namespace sjoule {

void SlurmNode::save(const std::function<void(const SavedJob&)>& on_job) const {
    for (const Job& job : jobs_) {
        if (job.usage().ended) continue;
        SavedJob saved = job.recorder->save();
        for (SavedStep& step : saved.steps) {
            if (const auto running = job.steps.find(step.usage.id); running != job.steps.end())
                step.processes = running->second;
        }
        saved.prolog = job.prolog;
        saved.cores = job.cores;
        saved.shards = job.shards;
        saved.hub_told_shards = job.hub_told_shards;
        saved.shared_node = job.shared_node;
        saved.limit_anchor = job.limit_anchor;
        saved.winding_down_since = job.winding_down_since;
        saved.slowdown_request = job.slowdown_request;
        on_job(saved);
    }
}

// A step's pid may have passed to another process while no agent watched.
int SlurmNode::pid_if_unchanged(int pid, MonoTime known_at) const {
    return pid > 0 && access_.was_there(pid, known_at) ? pid : 0;
}

void SlurmNode::resume_job(const SavedJob& saved, MonoTime settled) {
    Job& job = jobs_.emplace_back();
    job.key = sampler_.begin_job(saved.start, ClockPair{saved.wall_less_mono});
    job.recorder = &sampler_.job(job.key);
    job.shared_node = saved.shared_node;
    job.hub_told_shards = saved.hub_told_shards;
    job.limit_anchor = saved.limit_anchor;
    job.winding_down_since = saved.winding_down_since;
    job.slowdown_request = saved.slowdown_request;
    if (saved.prolog) take_prolog(job, *saved.prolog);
    if (!saved.cores.empty()) hold_cores(job, saved.cores, saved.prolog ? saved.prolog->slurm_conf : "");
    if (job.gpus) {
        job.gpus->note_earlier(saved.usage.gpus);
        job.gpus->hold(identify_gpus({job.gpus->evidence()}).front());
    }
    hold_shards(job, saved.shards);
    job.recorder->resume(saved, settled);
    if (job.lasts_as_extern_step() && !job.gpus && saved.usage.gpu_count > 0)
        leave_gpus_out(job, saved.usage.gpu_count);
    files_.resume(job.usage());
    for (const SavedStep& step : saved.steps) {
        HookEvent start;
        start.job = saved.usage.identity;
        start.step = step.usage.id;
        start.task_pid = step.processes.task_pid;
        const int stepd_pid = pid_if_unchanged(step.processes.stepd_pid, step.start);
        job.recorder->resume_step(step, step.end ? nullptr : watch_step(job, start, stepd_pid));
    }
    if (saved.end) job.recorder->end(*saved.end);
}

// With its cgroup gone, a step is known by what was waited for, which a kill cuts short.
void SlurmNode::take_missed(const HookNote& note) {
    const HookEvent& event = note.event;
    const bool was_killed = event.kind == HookEvent::Kind::step_end && event.step != "extern" &&
                            (!event.wait_status || WIFSIGNALED(*event.wait_status));
    if (Job* job = running_job(event.job.raw_id); job != nullptr && was_killed && job->steps.contains(event.step))
        job->usage().shortfall = notes::missed_step_end();
    take(event, pid_if_unchanged(note.sender_pid, event.at), event.at);
}

// What ended with no word is charged up to when it was last known, and not for the gap.
bool SlurmNode::end_vanished_steps_and_jobs(MonoTime settled, MonoTime now) {
    bool any = false;
    for (Job& job : jobs_) {
        if (!job.running()) continue;
        for (const auto& [step, processes] : std::map{job.steps}) {
            if (processes.stepd_pid != 0) continue;
            end_step(job, step, settled);
            if (step != "extern") job.usage().shortfall = notes::missed_step_end();
            any = true;
        }
        if (!epilog_timed_out(job, now)) continue;
        job.recorder->end(std::max(job.winding_down_since.value_or(settled), job.recorder->last_step_end()));
        any = true;
    }
    return any;
}

void SlurmNode::resume(const Checkpoint& checkpoint, const MissedEvents& missed, MonoTime now) {
    const MonoTime settled = checkpoint.ledger.until;
    bool unchanged = missed.are_all && missed.notes.empty();
    for (const SavedJob& saved : checkpoint.jobs) {
        resume_job(saved, settled);
        unchanged = unchanged && saved.start <= settled && !saved.end &&
                    std::ranges::none_of(saved.steps, [&](auto& step) { return step.end || step.start > settled; });
    }
    for (const HookNote& note : missed.notes) take_missed(note);
    for (const Job& job : jobs_) {
        job.recorder->note_unwatched_until(now);
        if (job.recorder->is_frozen_now() != job.recorder->suspended()) unchanged = false;
    }
    if (end_vanished_steps_and_jobs(settled, now)) unchanged = false;
    decide_gpus();
    sampler_.bridge_gap(checkpoint.ledger, now, unchanged);
}

}  // namespace sjoule
