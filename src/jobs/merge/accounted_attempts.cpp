#include "jobs/merge/accounted_attempts.hpp"

#include <algorithm>
#include <map>

#include "jobs/merge/merge_shares.hpp"

namespace sjoule {
namespace {

// The queue's word stands, unless the hub missed the job's end.
void join(Attempt& attempt, const Attempt& accounted) {
    SlurmJob& queued = *attempt.slurm;
    const SlurmJob& later = *accounted.slurm;
    attempt.identity.fill_unknowns_from(accounted.identity);
    queued.asked_all_memory = queued.asked_all_memory || later.asked_all_memory;
    if (!queued.workflow.folder_hash && later.workflow.folder_hash) queued.workflow = later.workflow;
    if (!has_ended(*accounted.accounted)) return;
    if (!is_final(queued.state) && is_final(later.state)) {
        const SlurmJob earlier = std::exchange(queued, later);
        queued.options = earlier.options;
        queued.workflow = earlier.workflow;
    }
    attempt.accounted = accounted.accounted;
    attempt.accounted_steps = accounted.accounted_steps;
}

// When a job is resized, accounting begins a new record there and then. The queue and our nodes see one run.
bool is_continuation(const Attempt& record, const Attempt& whole) {
    if (!record.parts.empty() || !record.slurm || record.slurm->start != record.slurm->submit) return false;
    if (whole.identity.raw_id != record.identity.raw_id || !whole.start()) return false;
    if (record.accounted != nullptr && whole.parts.empty() && whole.accounted != nullptr) return false;
    const auto end = whole.end();
    return record.start() > whole.start() && end && *record.start() + 1s < *end;
}

// The hub asks accounting about a job that left the queue unseen, and then has a row for each of its sizes.
std::vector<SlurmJob> without_later_pieces(const std::vector<SlurmJob>& rows) {
    std::vector<SlurmJob> jobs;
    for (const SlurmJob& row : rows) {
        SlurmJob* whole = jobs.empty() ? nullptr : &jobs.back();
        const bool follows = whole != nullptr && whole->identity.raw_id == row.identity.raw_id && whole->start &&
                             row.start && *row.start <= row.submit;
        if (!follows || (whole->state != JobState::resizing && row.start != whole->start)) {
            jobs.push_back(row);
        } else if (!is_final(whole->state)) {
            whole->state = row.state;
            whole->end = row.end;
        }
    }
    return jobs;
}

void drop_continuations(std::vector<Attempt>& attempts) {
    for (std::size_t i = 1; i < attempts.size(); ++i) {
        Attempt& whole = attempts[i - 1];
        if (!is_continuation(attempts[i], whole)) continue;
        if (whole.slurm && !is_final(whole.slurm->state) && is_final(attempts[i].slurm->state)) {
            whole.slurm->state = attempts[i].slurm->state;
            whole.slurm->end = attempts[i].slurm->end;
        }
        attempts.erase(attempts.begin() + static_cast<std::ptrdiff_t>(i--));
    }
}

// `scontrol requeue` also takes a job that has ended, while Slurm still remembers it, and its record keeps its state.
// An id that has come round again belongs to a much later job.
bool was_requeued_as(const Attempt& earlier, const Attempt& later) {
    const SlurmJob& job = *earlier.slurm;
    if (is_one_of(job.state, JobState::requeued, JobState::preempted, JobState::node_fail)) return true;
    if (!is_final(job.state) || !job.start || !job.end || !later.slurm) return false;
    const Duration pause = later.slurm->submit - *job.end;
    return pause >= 0s && pause < 24h && earlier.identity.user == later.identity.user &&
           earlier.identity.name == later.identity.name;
}

// Accounting has restart counts only from Slurm 24.11.
void count_restarts(std::vector<Attempt>& attempts) {
    for (auto attempt = attempts.begin(); attempt != attempts.end(); ++attempt) {
        const auto next = std::find_if(attempt + 1, attempts.end(), [&](const Attempt& other) {
            return other.identity.raw_id == attempt->identity.raw_id && other.identity.alias == attempt->identity.alias;
        });
        if (next == attempts.end() || next->identity.restart_count || !attempt->slurm) continue;
        if (!was_requeued_as(*attempt, *next)) continue;
        attempt->identity.restart_count = attempt->identity.restart_count.value_or(0);
        next->identity.restart_count = *attempt->identity.restart_count + 1;
    }
}

}  // namespace

bool is_same_run(std::optional<WallTime> submit, std::optional<WallTime> start, const AccountedJob& record) {
    if (submit && record.submit) return submit == moment(record.submit);
    return start && start == moment(record.start);
}

bool has_ended(const AccountedJob& record) {
    return is_final(state_of(record)) || state_of(record) == JobState::resizing;
}

Attempt attempt_of(const AccountedJob& record, const AccountedHistory& history) {
    SlurmJob job = as_slurm_job(record);
    return {job.identity, std::move(job), {}, &record, history.steps_of(record)};
}

void take_gpus_from_queue(const std::vector<SlurmJob>& slurm_jobs, AccountedJob& record) {
    if (record.gpus) return;
    for (const SlurmJob& queued : slurm_jobs) {
        if (queued.identity.raw_id != record.raw_id.value_or(0) || !is_same_run(queued.submit, queued.start, record))
            continue;
        const std::vector<Attempt> attempts{{queued.identity, queued, {}}};
        const std::int64_t gpus = gpu_count_of(attempts.front(), shares_of(attempts, {})).value_or(0);
        if (holds_parts_of_gpus(attempts.front())) {
            record.may_hold_gpus = true;
        } else if (gpus > 0) {
            record.gpus = static_cast<std::uint32_t>(gpus);
            record.gpu_boards = static_cast<float>(gpus);
        }
    }
}

std::vector<Attempt> gather_attempts(const std::vector<SlurmJob>& slurm_jobs, std::vector<NodeUsage> parts,
                                     const std::vector<const AccountedJob*>& records, const AccountedHistory& history) {
    std::vector<Attempt> attempts = attempts_in(without_later_pieces(slurm_jobs));
    const auto queued_attempts = std::ssize(attempts);
    std::map<std::pair<RawJobId, WallTime>, std::ptrdiff_t> by_submit;
    for (std::ptrdiff_t i = 0; i < queued_attempts && records.size() > 1; ++i) {
        const Attempt& attempt = attempts[static_cast<std::size_t>(i)];
        by_submit.try_emplace({attempt.identity.raw_id, attempt.slurm->submit}, i);
    }
    for (const AccountedJob* record : records) {
        Attempt accounted = attempt_of(*record, history);
        const auto end = attempts.begin() + queued_attempts;
        auto first = attempts.begin();
        if (const auto submit = moment(record->submit); submit && !by_submit.empty()) {
            const auto found = by_submit.find({accounted.identity.raw_id, *submit});
            first = found != by_submit.end() ? first + found->second : end;
        }
        const auto queued = std::find_if(first, end, [&](const Attempt& attempt) {
            return attempt.identity.raw_id == accounted.identity.raw_id && attempt.accounted == nullptr &&
                   is_same_run(attempt.slurm->submit, attempt.slurm->start, *record);
        });
        if (queued != end) {
            join(*queued, accounted);
        } else {
            attempts.push_back(std::move(accounted));
        }
    }
    attempts = bind_parts(std::move(attempts), std::move(parts));
    drop_continuations(attempts);
    count_restarts(attempts);
    return attempts;
}

}  // namespace sjoule
