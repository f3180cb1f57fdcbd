#pragma once

#include <string>
#include <vector>

#include "jobs/totals/tally.hpp"

namespace sjoule {

enum class TaskFigure : std::uint8_t {
    elapsed_seconds,
    joules,
    cpu_efficiency,
    peak_bytes,
    gpu_utilization,
    gpu_peak_utilization,
    gpu_mean_watts,
    gpu_memory_peak_bytes
};

constexpr std::array<std::string_view, 8> task_figure_names{
    "elapsed_seconds",      "joules",         "cpu_efficiency",       "peak_bytes", "gpu_utilization",
    "gpu_peak_utilization", "gpu_mean_watts", "gpu_memory_peak_bytes"};
// Outliers are sought in the figures before this one.
constexpr std::size_t first_gpu_figure = index_of(TaskFigure::gpu_utilization);
constexpr const auto& names_of(TaskFigure) { return task_figure_names; }

struct Spread {
    double least = 0;
    double median = 0;
    double most = 0;
    std::int64_t tasks = 0;  // Those for which the figure is known.
};

struct StateCount {
    std::optional<JobState> state;
    std::int64_t tasks = 0;
};

struct Outlier {
    std::string id;
    TaskFigure figure = TaskFigure::elapsed_seconds;
    double value = 0;
};

// Sums are over every attempt. States, spreads and outliers take each task's last attempt only.
struct ArraySummary {
    std::int64_t number = 0;
    Text cluster;
    Text name;
    Text user;
    Text account;
    std::optional<WallTime> start;
    Real elapsed_seconds;
    Tally tally;

    std::int64_t tasks = 0;
    std::int64_t earlier_attempts = 0;
    std::vector<StateCount> states;  // The commonest first.
    std::int64_t ended_tasks = 0;    // Those that ran to an end, which the spreads are of.
    std::array<std::optional<Spread>, task_figure_names.size()> spreads;
    std::int64_t outlier_count = 0;
    std::vector<Outlier> outliers;  // The furthest few.
    std::int64_t failed_count = 0;
    std::vector<std::string> failed;  // The first few ids.
};

// Gathers the records of one array, in any order.
class ArrayTasks {
public:
    void add(const JobSummary& job);

    // Its number, names and sums; the rest waits for summarise().
    [[nodiscard]] const ArraySummary& sums() const { return sums_; }
    // The earliest of its records' listed times.
    [[nodiscard]] std::optional<WallTime> time() const { return time_; }
    [[nodiscard]] JobHandle first_handle() const { return first_handle_; }
    // "19_*", or the id of its only record.
    [[nodiscard]] std::string id() const;
    // The restart count of its only record, if it has just one.
    [[nodiscard]] Count attempt() const { return records_ == 1 ? first_attempt_ : Count{}; }
    ArraySummary summarise();

private:
    struct Attempt {
        std::uint32_t index = 0;
        std::uint16_t state = 0;
        std::uint8_t stage = 0;
        bool ended = false;
        WallTime time;
        JobHandle handle;
        std::array<double, task_figure_names.size()> figures{};  // Not a number where unknown, to halve its size.
    };

    struct Unstarted {
        std::string task_list;
        std::int64_t tasks = 0;
        std::uint16_t state = 0;
    };

    std::uint16_t state_number(const std::optional<JobState>& state);
    void keep_last_attempts();
    void count_states(ArraySummary& summary) const;
    void find_outliers(ArraySummary& summary) const;
    [[nodiscard]] std::vector<double> sorted_figures(std::size_t figure, bool with_failed) const;
    [[nodiscard]] std::string task_id(std::uint32_t index) const;

    ArraySummary sums_;
    std::optional<WallTime> time_;
    JobHandle first_handle_;
    Count first_attempt_;
    std::int64_t records_ = 0;
    std::vector<std::optional<JobState>> states_;
    std::vector<Attempt> attempts_;
    std::vector<Unstarted> unstarted_;
};

}  // namespace sjoule
