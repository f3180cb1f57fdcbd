#include "policy/decision/readings.hpp"

#include <algorithm>
#include <cctype>

#include "core/model/full_speed.hpp"
#include "core/model/gpu_types.hpp"
#include "core/model/text.hpp"

namespace sjoule {
namespace {

constexpr double idle_percent = 5;
constexpr double highest_gpu_watts = 1500;

// Rates and levels. A tick with any gap in it is unknown, but for the jitter of its edges.
std::vector<Real> values_of(const Series* series, const Grid& grid, double factor = 1) {
    std::vector<Real> values(grid.cells());
    if (series == nullptr) return values;
    const Cells cells = grid.resample(*series);
    for (std::size_t tick = 0; tick < values.size(); ++tick) {
        if (cells.known_seconds[tick] >= 0.9 * grid.length(tick))
            values[tick].emplace(cells.amounts[tick] / cells.known_seconds[tick] * factor);
    }
    return values;
}

// A job has the series only from when it was first lowered. Its points are rounded to a whole percent.
std::vector<double> levels_of(const Series* series, const Grid& grid) {
    std::vector<double> levels(grid.cells(), 1);
    if (series == nullptr) return levels;
    const Cells cells = grid.resample(*series);
    for (std::size_t tick = 0; tick < levels.size(); ++tick) {
        const double percent = cells.known_seconds[tick] > 0 ? cells.amounts[tick] / cells.known_seconds[tick] : 100;
        if (percent < 99.99) levels[tick] = std::max(percent - 0.5, 1.0) / 100;
    }
    return levels;
}

// Anything less shares its meter with others' work.
bool holds_whole_board(const HeldNode& node, std::size_t index) {
    const GpuUsage& gpu = node.gpus[index];
    const bool is_slice = gpu.uuid.starts_with("MIG-") || gpu.model.find(" MIG ") != std::string::npos;
    return !is_slice && gpu.share / node.part_of_board(index) >= 0.99;
}

Real watts_threshold(const PolicyRule& rule, const GpuUsage& gpu) {
    if (rule.criterion == Criterion::gpu_watts) {
        const Real by_model = watts_for_model(rule.watts_by_model, gpu.model);
        return by_model ? by_model : rule.threshold;
    }
    if (gpu.limit_watts <= gpu.idle_watts) return std::nullopt;
    return gpu.idle_watts + rule.threshold.value_or(0) * (*gpu.limit_watts - gpu.idle_watts);
}

}  // namespace

Real watts_for_model(const std::map<std::string, double>& by_model, std::string_view model) {
    const auto as_words = [](std::string_view text) {
        std::string spaced = " " + lower_case(text) + " ";
        std::ranges::replace_if(spaced, [](unsigned char letter) { return std::isalnum(letter) == 0; }, ' ');
        return spaced;
    };
    Real found;
    std::size_t longest = 0;
    for (const auto& [name, watts] : by_model) {
        if (name.size() <= longest || as_words(model).find(as_words(name)) == std::string::npos) continue;
        found = watts;
        longest = name.size();
    }
    return found;
}

bool StuckMeterDetector::is_stuck(double watts, Real busy_percent, double tolerance_watts) {
    constexpr double telling_percent = 10;
    // Utilisation may still be on its way in the tick in which the watts move, so that one's does not count.
    if (!watts_ || std::abs(watts - *watts_) > tolerance_watts) {
        *this = {};
        watts_ = watts;
        return false;
    }
    lower_to(least_busy_, busy_percent);
    raise_to(most_busy_, busy_percent);
    return least_busy_ && *most_busy_ - *least_busy_ >= telling_percent;
}

NodeReadings::NodeReadings(const HeldNode& node, const std::vector<Series>& series, const Grid& grid)
    : node_{node},
      grid_{grid},
      cpu_milliseconds_{values_of(find_series(series, Metric::cpu_milliseconds), grid)},
      outside_cpu_percent_{values_of(find_series(series, Metric::outside_cpu_percent), grid)},
      levels_{levels_of(find_series(series, Metric::level_percent), grid)},
      suspended_(grid.cells()) {
    if (const Series* suspension = find_series(series, Metric::suspended_percent)) {
        const Cells cells = grid.resample(*suspension);
        for (std::size_t tick = 0; tick < grid.cells(); ++tick) suspended_[tick] = cells.amounts[tick] > 0;
    }
    for (std::size_t i = 0; i < node.gpus.size(); ++i) {
        const GpuUsage& gpu = node.gpus[i];
        const bool is_own = !gpu.modelled && holds_whole_board(node, i);
        gpus_.push_back({values_of(is_own ? find_series(series, Metric::gpu_joules, gpu.meter) : nullptr, grid,
                                   node.part_of_board(i)),
                         values_of(find_series(series, Metric::gpu_busy_percent, gpu.uuid), grid), is_own});
    }
}

inline Real NodeReadings::full_speed_watts(std::size_t gpu, std::size_t tick) const {
    const Real watts = gpus_[gpu].watts[tick];
    return watts ? Real{watts_at_full_speed(*watts, node_.gpus[gpu].idle_watts, levels_[tick])} : std::nullopt;
}

// Hardware that waits for a lowered device gets its work more slowly.
double NodeReadings::full_speed_use(double use, std::size_t tick) const {
    return std::max(use, std::min(use / levels_[tick], 1.0));
}

inline Real NodeReadings::trusted_use(std::size_t gpu, std::size_t tick) const {
    const Real busy = gpus_[gpu].busy_percent[tick];
    const GpuUsage& usage = node_.gpus[gpu];
    const double much = working_watts(usage.idle_watts, usage.limit_watts.value_or(400));
    const bool draws_little = !gpus_[gpu].has_own_meter || full_speed_watts(gpu, tick).value_or(much) < much;
    return busy && (*busy >= idle_percent || draws_little) ? Real{full_speed_use(*busy / 100, tick)} : std::nullopt;
}

bool NodeReadings::gpus_were_busy(std::size_t tick) const {
    if (std::ssize(gpus_) < node_.parts.front()->gpu_count) return true;
    for (std::size_t gpu = 0; gpu < gpus_.size(); ++gpu) {
        if (trusted_use(gpu, tick).value_or(1) >= idle_percent / 100) return true;
    }
    return false;
}

MemberReadings NodeReadings::gpu_member(const PolicyRule& rule, std::size_t gpu,
                                        std::map<std::string, StuckMeterDetector>& stuck) const {
    const GpuUsage& usage = node_.gpus[gpu];
    MemberReadings member{node_.name + " " + node_.gpu_name(gpu), 1, rule.threshold, 1,
                          std::vector<Real>(grid_.cells())};
    if (!rule.is_about_watts()) {
        for (std::size_t tick = 0; tick < grid_.cells(); ++tick) member.values[tick] = trusted_use(gpu, tick);
        return member;
    }
    member.threshold = watts_threshold(rule, usage);
    member.best = std::max(usage.limit_watts.value_or(highest_gpu_watts), 2 * member.threshold.value_or(0));
    StuckMeterDetector& watch = stuck[member.label];
    const Gpu& read = gpus_[gpu];
    // A replay runs this loop for every GPU and tick, so it copies no optional value.
    for (std::size_t tick = 0; tick < member.values.size(); ++tick) {
        // A counter's mean over a time in which no agent watched could hide the work that would end a warning.
        if (!outside_cpu_percent_[tick]) continue;
        const double watts = read.watts[tick].value_or(0);
        // No GPU draws nothing, and energy comes in whole joules.
        if (watts > 0 && !watch.is_stuck(watts, read.busy_percent[tick], 1.5 / grid_.length(tick)))
            member.values[tick].emplace(watts_at_full_speed(watts, usage.idle_watts, levels_[tick]));
    }
    return member;
}

MemberReadings NodeReadings::cpu_member(const PolicyRule& rule) const {
    const double cpus = node_.cpus.value_or(0);
    MemberReadings member{node_.name, std::max(cpus, 1.0), rule.threshold, 1, std::vector<Real>(grid_.cells())};
    if (cpus <= 0 || node_.parts.back()->shortfall) return member;
    // Ranks that were started by ssh run outside the job's cgroups.
    const double much_percent = 100 * std::max(0.5, 0.02 * cpus);
    for (std::size_t tick = 0; tick < grid_.cells(); ++tick) {
        if (was_heard(tick) && outside_cpu_percent_[tick].value_or(much_percent) < much_percent)
            member.values[tick] = full_speed_use(*cpu_milliseconds_[tick] / 1000 / cpus, tick);
    }
    return member;
}

std::vector<MemberReadings> NodeReadings::members(const PolicyRule& rule,
                                                  std::map<std::string, StuckMeterDetector>& stuck) const {
    std::vector<MemberReadings> all;
    if (rule.criterion == Criterion::cpu_use) {
        all.push_back(cpu_member(rule));
    } else if (rule.criterion == Criterion::no_gpu) {
        const bool has_gpu = !gpus_.empty() || node_.parts.front()->gpu_count > 0;
        all.push_back({node_.name, 1, 0.5, 1, std::vector<Real>(grid_.cells(), has_gpu ? 1.0 : 0.0)});
    } else {
        for (std::size_t gpu = 0; gpu < gpus_.size(); ++gpu) all.push_back(gpu_member(rule, gpu, stuck));
    }
    return all;
}

}  // namespace sjoule
