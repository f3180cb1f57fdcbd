#include "slurm/sacct/attempts.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace sjoule::sacct {
namespace {

// Only a dump made to be slow has more records than these that look alike.
constexpr int longest_chain = 256;
constexpr int most_lookalikes = 64;

// Consecutive ids fall in consecutive buckets, which spares most of the cache misses.
std::uint32_t hash_of(const AccountedJob& job) {
    const JobId& id = job.id;
    const std::uint32_t counter = id.kind == JobId::Kind::plain ? id.number : id.index;
    const std::uint64_t family = id.kind == JobId::Kind::plain ? 0 : id.number;
    std::uint64_t mixed = (family << 32U | counter >> 8U) + std::hash<const void*>{}(job.task_list.identity());
    mixed *= 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ mixed >> 32U) * 0x9e3779b97f4a7c15U;
    return static_cast<std::uint32_t>(mixed >> 32U) + (counter & 255U);
}

bool same_job(const AccountedJob& a, const AccountedJob& b) {
    return a.id == b.id && a.task_list.identity() == b.task_list.identity() && same_cluster(a.cluster, b.cluster);
}

std::uint32_t mark_of(const AccountedJob& job) {
    return job.submit.value_or(job.start.value_or(job.elapsed_seconds.value_or(0)));
}

template <class Optional>
bool differ(Optional a, Optional b) {
    return a && b && a != b;
}

bool ended_before(const AccountedJob& a, Phase phase, const AccountedJob& b) {
    return phase == Phase::ended && a.end && b.start && *a.end <= *b.start && a.start != b.start;
}

bool are_pieces_of_a_resized_job(const AccountedJob& a, const AccountedJob& b) {
    return (differ(a.cpus, b.cpus) || differ(a.nodes, b.nodes)) &&
           (state_of(a) == JobState::resizing || state_of(b) == JobState::resizing);
}

bool same_attempt(const AccountedJob& earlier, Phase earlier_phase, const AccountedJob& later, Phase later_phase) {
    if (differ(earlier.submit, later.submit) || differ(earlier.restarts, later.restarts)) return false;
    if (are_pieces_of_a_resized_job(earlier, later)) return false;
    if (ended_before(earlier, earlier_phase, later) || ended_before(later, later_phase, earlier)) return false;
    if (earlier.submit && later.submit) return true;
    const bool clipped_there = earlier_phase == Phase::running && earlier.end == later.start;
    if (earlier.start && later.start) return earlier.start == later.start || clipped_there;
    if (earlier_phase == Phase::waiting || earlier_phase == Phase::running) return true;
    if (later_phase == Phase::waiting || later_phase == Phase::running) {
        // Either an older dump comes second, or the job was put back in the queue.
        return !is_one_of(state_of(earlier), JobState::requeued, JobState::node_fail, JobState::preempted,
                          JobState::resizing);
    }
    const bool states_differ = !earlier.state.empty() && !later.state.empty() && earlier.state != later.state;
    return !states_differ && !differ(earlier.elapsed_seconds, later.elapsed_seconds) &&
           !differ(earlier.end, later.end) && !differ(earlier.joules, later.joules);
}

template <auto... Members>
void fill_gaps(AccountedJob& job, const AccountedJob& from) {
    const auto fill = []<class Member>(Member& member, const Member& other) {
        if (member == Member{}) member = other;
    };
    (fill(job.*Members, from.*Members), ...);
}

// Dumps may have different columns, so the record that gives way may still know something.
void complete(AccountedJob& job, const AccountedJob& other, bool both_ended) {
    using Job = AccountedJob;
    fill_gaps<&Job::cluster, &Job::name, &Job::user, &Job::account, &Job::partition, &Job::uid, &Job::submit,
              &Job::limit_seconds, &Job::raw_id, &Job::asked_all_memory>(job, other);
    if (!job.ran) return;
    fill_gaps<&Job::hostlist, &Job::gpu_type, &Job::allocated_bytes, &Job::start, &Job::cpus, &Job::nodes, &Job::gpus,
              &Job::gpu_boards, &Job::gpu_parts, &Job::uses_mps, &Job::may_hold_gpus, &Job::sharing>(job, other);
    // sacct -T clips a job to each dump's window.
    if (other.start && *other.start < *job.start) {
        const Value clipped_seconds = *job.start - *other.start;
        if (job.elapsed_seconds) job.elapsed_seconds = packed<std::uint32_t>(*job.elapsed_seconds + clipped_seconds);
        job.start = other.start;
    }
    if (!both_ended) return;
    if (job.cpu_milliseconds.value_or(0) == 0 && other.cpu_milliseconds) job.cpu_milliseconds = other.cpu_milliseconds;
    if (!job.joules || (!job.numbered_steps && job.joules == other.joules))
        job.energy_was_written = other.energy_was_written;
    fill_gaps<&Job::state, &Job::joules, &Job::end, &Job::elapsed_seconds, &Job::suspended_seconds, &Job::restarts,
              &Job::exit_status, &Job::signal>(job, other);
}

auto progress_of(const AccountedJob& job, Phase phase) {
    const Value reached = Value{job.start.value_or(0)} + job.elapsed_seconds.value_or(0);
    return std::pair{phase, phase == Phase::running ? reached : 0};
}

// The array, the task and the cluster.
using LastTask = std::tuple<std::uint32_t, std::uint32_t, const void*>;

std::optional<LastTask> last_task_of(const AccountedJob& job) {
    if (job.id.kind == JobId::Kind::array_task) return LastTask{job.id.number, job.id.index, job.cluster.identity()};
    const auto span = job.task_list.empty() ? std::nullopt : span_of_tasks(job.task_list.view());
    if (!span || !span->last) return std::nullopt;
    return LastTask{job.id.number, *span->last, job.cluster.identity()};
}

}  // namespace

bool holds_moment(const AccountedJob& job, Packed<std::uint32_t> moment) {
    return job.ran && (!moment || (*moment >= job.start.value_or(0) && *moment <= job.end.value_or(*moment)));
}

std::uint32_t Attempts::find_latest(std::uint32_t hash, const AccountedJob& job) const {
    std::uint32_t place = heads_[hash & (heads_.size() - 1)];
    for (int walked = 0; place != none && walked < longest_chain; place = entries_[place].next, ++walked) {
        if (entries_[place].hash == hash && same_job(jobs_[place], job)) return place;
    }
    return none;
}

std::uint32_t Attempts::find_repeated(std::uint32_t latest, const AccountedJob& job, JobNotes notes) const {
    const auto repeats = [&](std::uint32_t place) {
        return same_job(jobs_[place], job) && same_attempt(jobs_[place], entries_[place].notes.phase, job, notes.phase);
    };
    const EarlierKey key{entries_[latest].hash, mark_of(job)};
    auto other = earlier_.lower_bound(key);
    for (int walked = 0; other != earlier_.end() && other->first == key && walked < most_lookalikes;
         ++other, ++walked) {
        if (repeats(other->second)) return other->second;
    }
    return repeats(latest) ? latest : none;
}

void Attempts::link(std::uint32_t place) {
    Entry& entry = entries_[place];
    entry.next = std::exchange(heads_[entry.hash & (heads_.size() - 1)], place);
}

void Attempts::unlink(std::uint32_t place) {
    std::uint32_t* pointer = &heads_[entries_[place].hash & (heads_.size() - 1)];
    while (*pointer != place) pointer = &entries_[*pointer].next;
    *pointer = entries_[place].next;
    entries_[place].latest = false;
}

std::uint32_t Attempts::admit_last(JobNotes notes) {
    AccountedJob& job = jobs_.back();
    const std::uint32_t hash = hash_of(job);
    has_waiting_ranges_ = has_waiting_ranges_ || (notes.phase == Phase::waiting && !job.task_list.empty());
    if (const std::uint32_t latest = find_latest(hash, job); latest != none) {
        if (const std::uint32_t place = find_repeated(latest, job, notes); place != none) {
            AccountedJob& kept = jobs_[place];
            JobNotes& kept_notes = entries_[place].notes;
            if (progress_of(job, notes.phase) >= progress_of(kept, kept_notes.phase)) {
                std::swap(kept, job);
                std::swap(kept_notes, notes);
            }
            const AccountedJob& other = job;
            complete(kept, other, notes.phase == Phase::ended || notes.phase == Phase::untold);
            kept_notes.lists_no_gpus = kept.ran && !kept.gpus && (kept_notes.lists_no_gpus || notes.lists_no_gpus);
            jobs_.pop_back();
            return place;
        }
        unlink(latest);
        earlier_.emplace(EarlierKey{hash, mark_of(jobs_[latest])}, latest);
    }
    const auto place = static_cast<std::uint32_t>(entries_.size());
    if (place == heads_.size()) {
        heads_.assign(heads_.size() * 4, none);
        entries_.reserve(heads_.size());
        for (std::uint32_t other = 0; other < place; ++other) {
            if (entries_[other].latest) link(other);
        }
    }
    entries_.push_back({hash, none, notes});
    link(place);
    return place;
}

Attempts::Owner Attempts::owner_of(const JobId& id, Word cluster, Packed<std::uint32_t> start) const {
    AccountedJob wanted;
    wanted.id = id;
    wanted.cluster = cluster;
    const std::uint32_t hash = hash_of(wanted);
    const std::uint32_t latest = find_latest(hash, wanted);
    if (latest == none) return {};
    Owner owner{std::nullopt, true};
    bool ambiguous = false;
    const auto consider = [&](std::uint32_t place) {
        const AccountedJob& job = jobs_[place];
        if (!same_job(job, wanted) || !holds_moment(job, start)) return;
        if (owner.place && !(start && job.start && jobs_[*owner.place].start)) ambiguous = true;
        if (!owner.place || job.start.value_or(0) > jobs_[*owner.place].start.value_or(0)) owner.place = place;
    };
    consider(latest);
    auto other = earlier_.upper_bound({hash, *start});
    for (int walked = 0; other != earlier_.begin() && walked < most_lookalikes; ++walked) {
        if ((--other)->first.first != hash) break;
        consider(other->second);
    }
    if (ambiguous) owner.place.reset();
    return owner;
}

// Slurm has one record for all of an array's waiting tasks. It shrinks as they start, and becomes the last of them.
void Attempts::drop_stale_ranges() {
    std::vector<bool> stale(jobs_.size());
    std::map<LastTask, std::size_t> waiting;
    const auto is_waiting_range = [&](std::size_t place) {
        return entries_[place].notes.phase == Phase::waiting && !jobs_[place].task_list.empty();
    };
    for (std::size_t place = 0; place < stale.size(); ++place) {
        const auto last = is_waiting_range(place) ? last_task_of(jobs_[place]) : std::nullopt;
        if (!last) continue;
        const auto [found, is_new] = waiting.emplace(*last, place);
        if (is_new) continue;
        stale[jobs_[place].tasks <= jobs_[found->second].tasks ? std::exchange(found->second, place) : place] = true;
    }
    for (std::size_t place = 0; place < stale.size(); ++place) {
        const auto last = is_waiting_range(place) ? std::nullopt : last_task_of(jobs_[place]);
        const auto found = last ? waiting.find(*last) : waiting.end();
        if (found != waiting.end()) stale[found->second] = true;
    }
    auto kept = static_cast<std::size_t>(std::find(stale.begin(), stale.end(), true) - stale.begin());
    for (std::size_t place = kept; place < stale.size(); ++place) {
        if (!stale[place]) jobs_[kept++] = jobs_[place];
    }
    jobs_.resize(kept);
}

void Attempts::close() {
    if (has_waiting_ranges_) drop_stale_ranges();
    heads_ = std::vector<std::uint32_t>{};
    entries_ = std::vector<Entry>{};
    earlier_.clear();
}

}  // namespace sjoule::sacct
