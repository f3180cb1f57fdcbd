#include "jobs/merge/attempts.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/model/erased.hpp"
#include "core/model/notes.hpp"
#include "core/model/ranges.hpp"

namespace sjoule {
namespace {

using std::chrono::milliseconds;

// MUNGE refuses hosts whose clocks differ by much more than half of this.
constexpr milliseconds clock_tolerance = 10min;

// An attempt's start() and end(), which would take a pass over all of its parts each time.
struct RunTimes {
    std::optional<WallTime> start;
    std::optional<WallTime> end;
};

bool is_open_ended(const Attempt& attempt) { return attempt.slurm && !attempt.slurm->end; }

// How far the part's start lies outside the attempt; empty if it cannot be the attempt's.
std::optional<milliseconds> distance(const NodeUsage& part, const Attempt& attempt, const RunTimes& times) {
    const JobIdentity& ours = part.identity;
    const JobIdentity& theirs = attempt.identity;
    if (ours.raw_id != theirs.raw_id || !could_be_equal(ours.uid, theirs.uid) ||
        !could_be_equal(ours.restart_count, theirs.restart_count)) {
        return std::nullopt;
    }
    // An erased job has no uid, and must not get that of a later job with its id.
    if (theirs.user == erased_user && ours.user != erased_user) return std::nullopt;
    const auto& [start, end] = times;
    // The hub last saw it waiting, and it has started since.
    if (!start)
        return part.first_seen + clock_tolerance >= attempt.slurm->submit && !is_final(attempt.slurm->state)
                   ? std::optional{clock_tolerance}
                   : std::nullopt;
    const milliseconds late = is_open_ended(attempt) || !end ? 0ms : part.first_seen - *end;
    const milliseconds outside = std::max({*start - part.first_seen, late, 0ms});
    return outside <= clock_tolerance ? std::optional{outside} : std::nullopt;
}

// It takes parts in order of their start, and compares each only with the attempts of its own time.
class PartBinder {
public:
    explicit PartBinder(std::vector<Attempt>& attempts) : attempts_{attempts} {
        for (std::size_t i = 0; i < attempts.size(); ++i) {
            const auto start = times_.emplace_back(RunTimes{attempts[i].start(), attempts[i].end()}).start;
            upcoming_.emplace(start ? *start : attempts[i].slurm->submit, i);
        }
    }

    // The attempt's place in the list. The caller adds the part to it.
    std::size_t bind(const NodeUsage& part) {
        for (; !upcoming_.empty() && upcoming_.begin()->first <= part.first_seen + clock_tolerance;
             upcoming_.erase(upcoming_.begin())) {
            const std::size_t begun = upcoming_.begin()->second;
            current_[attempts_[begun].identity.raw_id].insert(begun);
        }
        std::set<std::size_t>& current = current_[part.identity.raw_id];
        std::erase_if(current, [&](std::size_t each) { return is_over_before(each, part.first_seen); });
        const std::size_t place = nearest(part, current);
        if (place == attempts_.size()) {
            attempts_.emplace_back();
            times_.emplace_back();
            current.insert(place);
        }
        JobIdentity& identity = attempts_[place].identity;
        identity.fill_unknowns_from(part.identity);
        // Accounting cuts a tag at its first space.
        if (!part.identity.tag.empty()) identity.tag = part.identity.tag;
        if (!times_[place].start) times_[place].start = part.first_seen;
        raise_to(times_[place].end, std::optional{part.until});
        return place;
    }

private:
    [[nodiscard]] bool is_over_before(std::size_t place, WallTime time) const {
        const auto& [start, end] = times_[place];
        return start && end && !is_open_ended(attempts_[place]) && time - *end > clock_tolerance;
    }

    [[nodiscard]] std::size_t nearest(const NodeUsage& part, const std::set<std::size_t>& places) const {
        std::size_t found = attempts_.size();
        milliseconds least = clock_tolerance;
        for (const std::size_t place : places) {
            if (const auto apart = distance(part, attempts_[place], times_[place]); apart && *apart <= least) {
                least = *apart;
                found = place;
            }
        }
        return found;
    }

    std::vector<Attempt>& attempts_;
    std::vector<RunTimes> times_;
    std::multimap<WallTime, std::size_t> upcoming_;
    std::map<RawJobId, std::set<std::size_t>> current_;
};

void give_parts_to_attempts(std::vector<NodeUsage>& parts, std::vector<Attempt>& attempts) {
    auto in_order = to_vector(parts, pointer_to);
    std::sort(in_order.begin(), in_order.end(), [](auto* a, auto* b) { return a->first_seen < b->first_seen; });
    PartBinder binder{attempts};
    const auto places = to_vector(in_order, [&](const NodeUsage* part) { return binder.bind(*part); });
    // A part is large, so it is moved only once.
    std::vector<std::size_t> counts(attempts.size());
    for (const std::size_t place : places) ++counts[place];
    for (std::size_t i = 0; i < attempts.size(); ++i) attempts[i].parts.reserve(counts[i]);
    for (std::size_t i = 0; i < places.size(); ++i) attempts[places[i]].parts.push_back(std::move(*in_order[i]));
}

// Accounting has no restart counts, and a controller forgets an attempt as soon as it requeues it.
void complete_from_later_attempts(std::vector<Attempt>& attempts) {
    // The earlier attempts of each raw id and uid that no restart has followed yet.
    std::map<std::pair<RawJobId, std::optional<std::uint32_t>>, std::vector<Attempt*>> unfollowed;
    for (Attempt& later : attempts) {
        const JobIdentity& next = later.identity;
        std::vector<Attempt*>& earlier = unfollowed[{next.raw_id, next.uid}];
        for (; next.restart_count.value_or(0) != 0 && !earlier.empty(); earlier.pop_back()) {
            Attempt& attempt = *earlier.back();
            if (attempt.slurm && !is_final(attempt.slurm->state)) {
                attempt.slurm->state = JobState::requeued;
                attempt.slurm->end.reset();
            }
            if (attempt.identity.name.empty()) attempt.identity.name = next.name;
        }
        earlier.push_back(&later);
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
    if (!parts.empty()) give_parts_to_attempts(parts, attempts);
    if (attempts.size() < 2) return attempts;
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

}  // namespace sjoule
