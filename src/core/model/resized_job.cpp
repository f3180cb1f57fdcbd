#include "core/model/resized_job.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "core/model/accounted_checks.hpp"

namespace sjoule {
namespace {

using Pieces = std::vector<AccountedJob*>;

bool was_resized(const AccountedJob& job) { return job.state.view() == "RESIZING"; }

void start_at(AccountedJob& piece, std::uint32_t moment) {
    if (!piece.start || *piece.start >= moment || piece.end.value_or(moment) < moment) return;
    const std::uint32_t earlier_seconds = moment - *piece.start;
    if (piece.elapsed_seconds)
        piece.elapsed_seconds = *piece.elapsed_seconds - std::min(*piece.elapsed_seconds, earlier_seconds);
    piece.start = moment;
    piece.lacks_earlier_pieces = true;
}

bool continues(const AccountedJob& piece, const AccountedJob& next) {
    if (!was_resized(piece)) return false;
    if (!piece.end) return true;
    if (next.submit) return *next.submit + 1 >= *piece.end && *next.submit <= *piece.end + 1;
    return next.start.value_or(0) <= *piece.end + 1;
}

// The pieces of each job that has several, in the order of their times, or else of the records. A record that
// starts before its Submit is a later piece, and is trimmed in the same pass because a dump can have a million.
std::vector<Pieces> find_pieces(AccountedHistory& history) {
    std::multimap<std::uint32_t, Pieces> by_number;
    const auto records_like = [&](const AccountedJob& job) -> Pieces* {
        for (auto [found, end] = by_number.equal_range(job.id.number); found != end; ++found) {
            const AccountedJob& first = *found->second.front();
            if (first.id == job.id && first.cluster == job.cluster) return &found->second;
        }
        return nullptr;
    };
    for (AccountedJob& job : history.jobs) {
        if (job.submit && job.start && *job.start < *job.submit) start_at(job, *job.submit);
        if (was_resized(job) && records_like(job) == nullptr) by_number.emplace(job.id.number, Pieces{&job});
    }
    if (by_number.empty()) return {};
    for (AccountedJob& job : history.jobs) {
        Pieces* records = job.ran ? records_like(job) : nullptr;
        if (records != nullptr && records->front() != &job) records->push_back(&job);
    }
    std::vector<Pieces> jobs;
    for (auto& [number, records] : by_number) {
        std::ranges::stable_sort(records, {}, [](const AccountedJob* job) {
            return std::tuple{*job->submit, *job->end, !was_resized(*job)};
        });
        for (std::size_t i = 1; i < records.size(); ++i) {
            if (!continues(*records[i - 1], *records[i])) continue;
            if (jobs.empty() || jobs.back().back() != records[i - 1]) jobs.push_back({records[i - 1]});
            jobs.back().push_back(records[i]);
        }
    }
    return jobs;
}

void trim_starts(const std::vector<Pieces>& jobs) {
    for (const Pieces& pieces : jobs) {
        for (std::size_t i = 1; i < pieces.size(); ++i) {
            if (pieces[i - 1]->end) start_at(*pieces[i], *pieces[i - 1]->end);
        }
    }
}

// Known only if each piece's is.
template <class Number>
Packed<Number> sum_of(const Pieces& pieces, Packed<Number> AccountedJob::* figure) {
    double sum = 0;
    for (const AccountedJob* piece : pieces) {
        if (!(piece->*figure)) return {};
        sum += static_cast<double>(*(piece->*figure));
    }
    return sum < static_cast<double>(std::numeric_limits<Number>::max()) ? Packed{static_cast<Number>(sum)}
                                                                         : Packed<Number>{};
}

template <class Number>
Packed<Number> most_of(const Pieces& pieces, Packed<Number> AccountedJob::* figure) {
    Packed<Number> most;
    for (const AccountedJob* piece : pieces) {
        if (piece->*figure && (!most || *(piece->*figure) > *most)) most = piece->*figure;
    }
    return most;
}

template <class Number>
Packed<float> mean_of(const Pieces& pieces, Packed<Number> AccountedJob::* size) {
    double held = 0;
    double seconds = 0;
    for (const AccountedJob* piece : pieces) {
        if (!(piece->*size) || !piece->elapsed_seconds) return {};
        held += static_cast<double>(*(piece->*size)) * *piece->elapsed_seconds;
        seconds += *piece->elapsed_seconds;
    }
    return static_cast<float>(seconds > 0 ? held / seconds : static_cast<double>(*(pieces.front()->*size)));
}

// Slurm never records the use of a step that was running when its job changed size.
void add_up_use(const Pieces& pieces, AccountedJob& whole) {
    using Job = AccountedJob;
    const bool some_use_is_lost = std::ranges::any_of(pieces, &Job::has_unrecorded_steps);
    std::int64_t cpu_milliseconds = 0;
    bool each_is_known = true;
    for (const Job* piece : pieces) {
        cpu_milliseconds += piece->cpu_milliseconds.value_or(0);
        each_is_known = each_is_known && piece->cpu_milliseconds;
    }
    // What is left shows the truth only if it leaves no room for much more.
    const double held_milliseconds = 1000.0 * whole.mean_cpus.value_or(0) * whole.elapsed_seconds.value_or(0);
    const bool fills_its_cpus =
        held_milliseconds > 0 && static_cast<double>(cpu_milliseconds) >= 0.95 * held_milliseconds;
    const bool is_known = (each_is_known && !some_use_is_lost) || fills_its_cpus;
    whole.cpu_milliseconds = is_known ? Packed{cpu_milliseconds} : Packed<std::int64_t>{};
    whole.has_unrecorded_steps = some_use_is_lost;
    whole.joules = sum_of(pieces, &Job::joules);
    whole.read_bytes = sum_of(pieces, &Job::read_bytes);
    whole.write_bytes = sum_of(pieces, &Job::write_bytes);
    whole.numbered_steps = sum_of(pieces, &Job::numbered_steps);
    whole.peak_bytes = sum_of(pieces, &Job::peak_bytes) ? most_of(pieces, &Job::peak_bytes) : Packed<std::int64_t>{};
    for (const auto peak : {&Job::node_peak_mib, &Job::gpu_peak_mib, &Job::gpu_total_peak_mib})
        whole.*peak = sum_of(pieces, peak) ? most_of(pieces, peak) : Packed<std::uint32_t>{};
    whole.gpu_peak_utilization = mean_of(pieces, &Job::gpu_peak_utilization);
}

// Without times it cannot be trimmed, and its Elapsed may count from the first Start.
bool may_include_earlier_time(const AccountedJob* earlier, const AccountedJob* later) {
    const bool was_trimmed = later->start && (later->submit || earlier->end);
    return !was_trimmed && later->elapsed_seconds.value_or(0) >= earlier->elapsed_seconds.value_or(0);
}

AccountedJob joined(const Pieces& pieces, AccountedHistory& history) {
    using Job = AccountedJob;
    const Job& first = *pieces.front();
    const Job& last = *pieces.back();
    Job whole = **std::ranges::max_element(pieces, {}, [](const Job* piece) { return piece->cpus.value_or(0); });
    whole.submit = first.submit;
    whole.start = first.start;
    whole.lacks_earlier_pieces = first.lacks_earlier_pieces;
    whole.is_interactive = first.is_interactive;
    whole.end = last.end;
    whole.state = last.state;
    whole.exit_status = last.exit_status;
    whole.signal = last.signal;
    whole.limit_seconds = last.limit_seconds;
    whole.elapsed_seconds = sum_of(pieces, &Job::elapsed_seconds);
    whole.pieces_may_overlap = std::ranges::adjacent_find(pieces, may_include_earlier_time) != pieces.end();
    if (whole.pieces_may_overlap) whole.elapsed_seconds = {};
    whole.last_cpus = last.cpus;
    whole.suspended_seconds = sum_of(pieces, &Job::suspended_seconds);
    if (!whole.pieces_may_overlap) whole.mean_cpus = mean_of(pieces, &Job::cpus);
    whole.gpu_boards = mean_of(pieces, &Job::gpu_boards);
    whole.step_tasks = {};
    add_up_use(pieces, whole);

    std::vector<AccountedStep> steps;
    for (const Job* piece : pieces) {
        for (const auto flag : {&Job::energy_rejected, &Job::cpu_time_rejected, &Job::memory_rejected,
                                &Job::steps_overlap, &Job::size_is_estimated})
            whole.*flag = whole.*flag || piece->*flag;
        const bool one_lacks_nodes = std::max(whole.sharing, piece->sharing) >= Sharing::shared;
        whole.sharing =
            one_lacks_nodes ? std::max(whole.sharing, piece->sharing) : std::min(whole.sharing, piece->sharing);
        if (const auto* listed = history.steps_of(*piece)) steps.insert(steps.end(), listed->begin(), listed->end());
    }
    if (!steps.empty()) {
        whole.step_list = static_cast<std::uint32_t>(history.step_lists.size());
        history.step_lists.push_back(std::move(steps));
    }
    reject_impossible_figures(whole);
    return whole;
}

}  // namespace

void trim_pieces(AccountedHistory& history) { trim_starts(find_pieces(history)); }

void join_pieces(AccountedHistory& history) {
    const std::vector<Pieces> jobs = find_pieces(history);
    trim_starts(jobs);
    if (jobs.empty()) return;
    std::set<const AccountedJob*> later_pieces;
    for (const Pieces& pieces : jobs) {
        *pieces.front() = joined(pieces, history);
        later_pieces.insert(pieces.begin() + 1, pieces.end());
    }
    std::size_t kept = 0;
    for (const AccountedJob& job : history.jobs) {
        if (!later_pieces.contains(&job)) history.jobs[kept++] = job;
    }
    history.jobs.resize(kept);
}

}  // namespace sjoule
