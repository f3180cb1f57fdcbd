#include "jobs/totals/array_summary.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "core/model/accounted_job.hpp"
#include "jobs/totals/job_order.hpp"
#include "jobs/totals/period.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_named = 3;
constexpr std::size_t fewest_to_judge = 4;
constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

// An outlier must be far in three senses. Deviations alone would name a task 1% off among identical ones, and a
// ratio alone one of 3 s among those of 1 s.
constexpr double outlier_deviations = 5;
constexpr double outlier_ratio = 2;
constexpr std::array<double, first_gpu_figure> outlier_distances{10, 1000, 0.1, 64 * bytes_per_mib};

bool is_under_way(const std::optional<JobState>& state) {
    return is_running_or_suspended(state) || is_one_of(state, JobState::completing, JobState::configuring);
}

// Tells a task's last attempt even in records without times.
std::uint8_t stage_of(const JobSummary& job) {
    if (is_waiting(job)) return 2;
    return job.state == JobState::requeued ? 0 : 1;
}

std::array<double, task_figure_names.size()> task_figures_of(const JobSummary& job) {
    const auto known = [](Real value) { return if_finite(value).value_or(unknown); };
    return {known(job.elapsed_seconds),     known(job.used.energy.joules),
            known(job.used.cpu.efficiency), known(real(job.used.memory.peak_bytes)),
            known(job.gpu.utilization),     known(job.gpu.peak_utilization),
            known(job.gpu.mean_watts),      known(real(job.gpu.memory_peak_bytes))};
}

double median_of(const std::vector<double>& sorted) {
    return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

struct Norm {
    double median = 0;
    double distance = std::numeric_limits<double>::infinity();

    // By what factor a value is off, or 0 if it is no outlier.
    [[nodiscard]] double excess(double value) const {
        if (std::isnan(value) || std::abs(value - median) <= distance) return 0;
        const double ratio = std::max(value, median) / std::max(std::min(value, median), 1e-9);
        return ratio >= outlier_ratio ? ratio : 0;
    }
};

Norm norm_of(std::vector<double> sorted, double least_distance) {
    if (sorted.size() < fewest_to_judge) return {};
    const double median = median_of(sorted);
    for (double& value : sorted) value = std::abs(value - median);
    std::sort(sorted.begin(), sorted.end());
    return {median, std::max(least_distance, outlier_deviations * median_of(sorted))};
}

}  // namespace

void ArrayTasks::add(const JobSummary& job) {
    if (records_++ == 0 || job.handle < first_handle_) {
        first_handle_ = job.handle;
        first_attempt_ = job.attempt;
        sums_.number = job.id->number;
        sums_.cluster = job.cluster;
        sums_.name = job.name;
        sums_.user = job.user;
        sums_.account = job.account;
    }
    const auto time = listed_time(job);
    lower_to(time_, time);
    sums_.tally.add(job);
    if (job.ran) {
        lower_to(sums_.start, job.start);
        add_known(sums_.elapsed_seconds, if_finite(job.elapsed_seconds));
    }
    const std::uint16_t state = state_number(job.state);
    if (job.task_list) {
        unstarted_.push_back({*job.task_list, job.tasks, state});
        return;
    }
    attempts_.push_back({job.id->index, state, stage_of(job), job.ran && !is_waiting(job) && !is_under_way(job.state),
                         time.value_or(WallTime{}), job.handle, task_figures_of(job)});
}

std::uint16_t ArrayTasks::state_number(const std::optional<JobState>& state) {
    // Slurm has two dozen states. Any number of others, from a damaged dump, must not make the search slow.
    constexpr std::size_t most_states = 64;
    auto found = std::find(states_.begin(), states_.end(), state);
    if (found == states_.end() && states_.size() >= most_states && state) return state_number({});
    if (found == states_.end()) found = states_.emplace(found, state);
    return static_cast<std::uint16_t>(found - states_.begin());
}

std::string ArrayTasks::task_id(std::uint32_t index) const {
    return std::to_string(sums_.number) + '_' + std::to_string(index);
}

std::string ArrayTasks::id() const {
    if (records_ > 1) return std::to_string(sums_.number) + "_*";
    if (unstarted_.empty()) return task_id(attempts_.front().index);
    return std::to_string(sums_.number) + "_[" + unstarted_.front().task_list + ']';
}

ArraySummary ArrayTasks::summarise() {
    ArraySummary summary = sums_;
    const std::int64_t attempts = std::ssize(attempts_);
    keep_last_attempts();
    summary.earlier_attempts = attempts - std::ssize(attempts_);
    count_states(summary);
    for (const Attempt& task : attempts_) {
        if (task.ended) ++summary.ended_tasks;
        if (!is_failure(states_[task.state])) continue;
        if (summary.failed.size() < most_named) summary.failed.push_back(task_id(task.index));
    }
    for (std::size_t figure = 0; figure < summary.spreads.size(); ++figure) {
        const auto values = sorted_figures(figure, true);
        if (!values.empty())
            summary.spreads.at(figure) = Spread{values.front(), median_of(values), values.back(), std::ssize(values)};
    }
    find_outliers(summary);
    return summary;
}

void ArrayTasks::keep_last_attempts() {
    std::sort(attempts_.begin(), attempts_.end(), [](const Attempt& a, const Attempt& b) {
        return std::tie(a.index, b.stage, b.time, b.handle) < std::tie(b.index, a.stage, a.time, a.handle);
    });
    attempts_.erase(std::ranges::unique(attempts_, {}, &Attempt::index).begin(), attempts_.end());
}

// A record of waiting tasks can be older than the records of those among them that have started since.
void ArrayTasks::count_states(ArraySummary& summary) const {
    std::map<std::uint16_t, std::int64_t> by_state;
    std::vector<std::uint32_t> started;
    started.reserve(attempts_.size());
    for (const Attempt& task : attempts_) {
        ++by_state[task.state];
        started.push_back(task.index);
    }
    for (const Unstarted& record : unstarted_) {
        std::int64_t tasks = record.tasks;
        const auto most =
            static_cast<std::size_t>(started.empty() ? 0 : std::min<std::int64_t>(record.tasks, most_array_tasks));
        for (const auto index : expand_task_list(record.task_list, most).value_or(std::vector<std::uint32_t>{})) {
            if (std::binary_search(started.begin(), started.end(), index)) --tasks;
        }
        if (tasks > 0) by_state[record.state] += tasks;
    }
    for (const auto& [state, tasks] : by_state) {
        summary.states.push_back({states_[state], tasks});
        summary.tasks += tasks;
        if (is_failure(states_[state])) summary.failed_count += tasks;
    }
    std::sort(summary.states.begin(), summary.states.end(), [](const StateCount& a, const StateCount& b) {
        return std::pair{b.tasks, text_of(a.state)} < std::pair{a.tasks, text_of(b.state)};
    });
}

std::vector<double> ArrayTasks::sorted_figures(std::size_t figure, bool with_failed) const {
    std::vector<double> values;
    for (const Attempt& task : attempts_) {
        const double value = task.figures.at(figure);
        if (task.ended && !std::isnan(value) && (with_failed || !is_failure(states_[task.state]))) {
            values.push_back(value);
        }
    }
    std::sort(values.begin(), values.end());
    return values;
}

// Failed tasks are named anyway, and many of them would make the healthy ones look odd.
void ArrayTasks::find_outliers(ArraySummary& summary) const {
    std::array<Norm, first_gpu_figure> norms;
    for (std::size_t figure = 0; figure < norms.size(); ++figure) {
        norms.at(figure) = norm_of(sorted_figures(figure, false), outlier_distances.at(figure));
    }
    struct Found {
        double excess = 0;
        std::size_t figure = 0;
        const Attempt* task = nullptr;
    };
    std::vector<Found> found;
    for (const Attempt& task : attempts_) {
        if (!task.ended || is_failure(states_[task.state])) continue;
        Found furthest{0, 0, &task};
        for (std::size_t figure = 0; figure < norms.size(); ++figure) {
            const double excess = norms.at(figure).excess(task.figures.at(figure));
            if (excess > furthest.excess) furthest = {excess, figure, &task};
        }
        if (furthest.excess > 0) found.push_back(furthest);
    }
    summary.outlier_count = std::ssize(found);
    std::sort(found.begin(), found.end(), [](const Found& a, const Found& b) {
        return std::tie(b.excess, a.task->index) < std::tie(a.excess, b.task->index);
    });
    found.resize(std::min(found.size(), most_named));
    for (const auto& [excess, figure, task] : found) {
        summary.outliers.push_back({task_id(task->index), static_cast<TaskFigure>(figure), task->figures.at(figure)});
    }
}

}  // namespace sjoule
