// How a SlurmNode is saved in a checkpoint, and goes on from one.
#include <sys/wait.h>

#include <algorithm>

#include "measure/node/slurm_node.hpp"

namespace sjoule {

constexpr const char* missed_end = "missed the end of a step, so some use is left out";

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
        saved.had_company = job.had_company;
        saved.limit_anchor = job.limit_anchor;
        saved.winding_down_since = job.winding_down_since;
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
    job.had_company = saved.had_company;
    job.hub_told_shards = saved.hub_told_shards;
    job.limit_anchor = saved.limit_anchor;
    job.winding_down_since = saved.winding_down_since;
    if (saved.prolog) take_prolog(job, *saved.prolog);
    if (!saved.cores.empty()) hold_cores(job, saved.cores);
    if (job.gpus) {
        job.gpus->note_earlier(saved.usage.gpus);
        job.gpus->hold(identify_gpus({job.gpus->evidence()}).front());
    }
    hold_shards(job, saved.shards);
    job.recorder->resume(saved, settled);
    files_.resume(job.usage());
    for (const SavedStep& step : saved.steps) {
        HookEvent start;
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
        job->usage().shortfall = missed_end;
    take(event, pid_if_unchanged(note.sender_pid, event.at), event.at);
}

// What ended with no word is charged up to when it was last known, and not for the gap.
bool SlurmNode::end_the_vanished(MonoTime settled, MonoTime now) {
    bool any = false;
    for (Job& job : jobs_) {
        if (!job.running()) continue;
        for (const auto& [step, processes] : std::map{job.steps}) {
            if (processes.stepd_pid != 0) continue;
            end_step(job, step, settled);
            if (step != "extern") job.usage().shortfall = missed_end;
            any = true;
        }
        if (!awaited_epilog_in_vain(job, now)) continue;
        job.recorder->end(std::max(job.winding_down_since.value_or(settled), job.recorder->last_step_end()));
        any = true;
    }
    return any;
}

void SlurmNode::resume(const Checkpoint& checkpoint, const MissedEvents& missed, MonoTime now) {
    const MonoTime settled = checkpoint.books.until;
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
    if (end_the_vanished(settled, now)) unchanged = false;
    decide_gpus();
    sampler_.bridge_gap(checkpoint.books, now, unchanged);
}

}  // namespace sjoule
