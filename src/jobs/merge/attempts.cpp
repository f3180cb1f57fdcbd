#include "jobs/merge/attempts.hpp"

#include <algorithm>
#include <map>

#include "core/model/erased.hpp"
#include "core/model/notes.hpp"
#include "core/model/ranges.hpp"

namespace sjoule {
namespace {

using std::chrono::milliseconds;

// MUNGE refuses hosts whose clocks differ by much more than half of this.
constexpr milliseconds clock_tolerance = 10min;

// How far the part's start lies outside the attempt; empty if it cannot be the attempt's.
std::optional<milliseconds> distance(const NodeUsage& part, const Attempt& attempt) {
    const JobIdentity& ours = part.identity;
    const JobIdentity& theirs = attempt.identity;
    if (ours.raw_id != theirs.raw_id || !could_be_equal(ours.uid, theirs.uid) ||
        !could_be_equal(ours.restart_count, theirs.restart_count)) {
        return std::nullopt;
    }
    // An erased job has no uid, and must not get that of a later job with its id.
    if (theirs.user == erased_user && ours.user != erased_user) return std::nullopt;
    const auto start = attempt.start();
    // The hub last saw it waiting, and it has started since.
    if (!start)
        return part.first_seen + clock_tolerance >= attempt.slurm->submit && !is_final(attempt.slurm->state)
                   ? std::optional{clock_tolerance}
                   : std::nullopt;
    const auto end = attempt.end();
    const bool open_ended = attempt.slurm && !attempt.slurm->end;
    const milliseconds outside = std::max({*start - part.first_seen, open_ended ? 0ms : part.first_seen - *end, 0ms});
    return outside <= clock_tolerance ? std::optional{outside} : std::nullopt;
}

// Accounting has no restart counts, and a controller forgets an attempt as soon as it requeues it.
void complete_from_later_attempts(std::vector<Attempt>& attempts) {
    for (auto attempt = attempts.begin(); attempt != attempts.end(); ++attempt) {
        JobIdentity& identity = attempt->identity;
        for (auto later = attempt + 1; later != attempts.end(); ++later) {
            const JobIdentity& next = later->identity;
            if (next.raw_id != identity.raw_id || next.uid != identity.uid || next.restart_count.value_or(0) == 0)
                continue;
            if (attempt->slurm && !is_final(attempt->slurm->state)) {
                attempt->slurm->state = JobState::requeued;
                attempt->slurm->end.reset();
            }
            if (identity.name.empty()) identity.name = next.name;
            break;
        }
    }
}

}  // namespace

std::optional<WallTime> Attempt::start() const {
    if (slurm && slurm->start) return slurm->start;
    std::optional<WallTime> earliest;
    for (const NodeUsage& part : parts) lower_to(earliest, std::optional{part.first_seen});
    return earliest;
}

std::optional<WallTime> Attempt::end() const {
    std::optional<WallTime> latest = slurm ? slurm->end : std::nullopt;
    for (const NodeUsage& part : parts) raise_to(latest, std::optional{part.until});
    return latest;
}

void take_names(JobRecord& job, const JobIdentity& identity) {
    job.name = known_text(identity.name);
    job.user = known_text(identity.user);
    job.account = known_text(identity.account);
    job.partition = known_text(identity.partition);
    job.tag = known_text(identity.tag);
}

std::vector<Attempt> attempts_in(const std::vector<SlurmJob>& slurm_jobs) {
    return to_vector(slurm_jobs, [](const SlurmJob& job) { return Attempt{job.identity, job, {}}; });
}

std::vector<Attempt> bind_parts(std::vector<Attempt> attempts, std::vector<NodeUsage> parts) {
    std::sort(parts.begin(), parts.end(), [](const auto& a, const auto& b) { return a.first_seen < b.first_seen; });
    for (NodeUsage& part : parts) {
        Attempt* nearest = nullptr;
        milliseconds least = clock_tolerance;
        for (Attempt& attempt : attempts) {
            if (const auto apart = distance(part, attempt); apart && *apart <= least) {
                least = *apart;
                nearest = &attempt;
            }
        }
        if (nearest == nullptr) nearest = &attempts.emplace_back();
        nearest->identity.fill_unknowns_from(part.identity);
        // Accounting cuts a tag at its first space.
        if (!part.identity.tag.empty()) nearest->identity.tag = part.identity.tag;
        nearest->parts.push_back(std::move(part));
    }
    const auto order = [](const Attempt& attempt) {
        const bool waiting = !attempt.started() && !is_final(attempt.slurm->state);
        return std::pair{waiting, attempt.start() ? *attempt.start() : attempt.slurm->submit};
    };
    std::ranges::stable_sort(attempts, {}, order);
    complete_from_later_attempts(attempts);
    return attempts;
}

std::vector<Attempt> select_attempts(std::vector<Attempt> attempts, const JobRequest& request, const Viewer& viewer) {
    std::erase_if(attempts, [&](const Attempt& attempt) {
        // A component's node may not know the count, and at the job's end the latest is the one meant.
        const int count = attempt.identity.restart_count.value_or(request.ending ? request.attempt.value_or(0) : 0);
        return !request.names(attempt.identity) || !viewer.may_see(attempt.identity) ||
               count != request.attempt.value_or(count);
    });
    std::map<RawJobId, Attempt*> latest;
    Attempt* newest = nullptr;
    for (Attempt& attempt : attempts) {
        // A restart that has not run has less to say than the attempt before it.
        const bool idle_restart = !attempt.started() && attempt.identity.restart_count.value_or(0) > 0;
        if (idle_restart && latest.contains(attempt.identity.raw_id)) continue;
        latest[attempt.identity.raw_id] = &attempt;
        const bool leads = request.id.kind != JobId::Kind::plain || attempt.identity.raw_id == request.id.number;
        if (leads) newest = &attempt;
    }
    std::vector<Attempt> chosen;
    if (newest == nullptr) return chosen;
    const auto start = newest->start();
    chosen.push_back(std::move(*newest));
    if (request.id.kind != JobId::Kind::plain) return chosen;
    for (const auto& [raw_id, attempt] : latest) {
        if (attempt == newest || attempt->identity.uid != chosen.front().identity.uid) continue;
        const auto other = attempt->start();
        if (!start || !other || std::chrono::abs(*other - *start) <= clock_tolerance)
            chosen.push_back(std::move(*attempt));
    }
    return chosen;
}

Note array_note(const JobId& any_task) { return notes::last_task_only(any_task.number, to_string(any_task)); }

void overlay_part(std::vector<NodeUsage>& parts, const NodeUsage& fresh) {
    const auto stored = std::ranges::find_if(parts, [&](const NodeUsage& part) {
        return part.first_seen == fresh.first_seen && part.identity.raw_id == fresh.identity.raw_id &&
               part.node == fresh.node;
    });
    if (stored == parts.end()) {
        parts.push_back(fresh);
        return;
    }
    if (stored->ended || stored->until > fresh.until) return;
    std::map<std::string, StepUsage> steps;
    for (const StepUsage& step : stored->steps) steps[step.id] = step;
    for (const StepUsage& step : fresh.steps) steps[step.id] = step;
    *stored = fresh;
    stored->steps.clear();
    for (auto& [id, step] : steps) stored->steps.push_back(std::move(step));
}

}  // namespace sjoule
