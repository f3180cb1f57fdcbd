#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "measure/counters/formula.hpp"
#include "measure/counters/likwid.hpp"

namespace sjoule {
namespace {

bool is_a_cores_own(std::string_view counter) {
    constexpr std::array prefixes{"FIXC", "PMC", "TMA", "TMP", "APERF", "MPERF", "PPERF"};
    return std::any_of(prefixes.begin(), prefixes.end(), [&](const char* each) { return counter.starts_with(each); });
}

// Clocks and temperatures grow with the counts as amounts do, and yet do not add up.
bool is_a_level(std::string_view name) {
    constexpr std::array units{"[MHz]", "[GHz]", "[GT/s]", "[C]"};
    return std::any_of(units.begin(), units.end(), [&](const char* unit) { return name.ends_with(unit); });
}

// By what the formula does when its counts, or its time, are doubled.
GroupMetric::Kind kind_of(std::string_view formula, const GroupReading& reading) {
    const auto with = [&](double scale, double seconds) {
        Operands probes{{"time", seconds}, {"inverseClock", 1}};
        for (const auto& each : reading.counts)
            probes.emplace(each.first, scale * std::sqrt(static_cast<double>(probes.size())));
        return evaluate_infix(formula, probes);
    };
    if (std::abs(with(2, 1) / with(1, 1) - 2) > 1e-6) return GroupMetric::Kind::ratio;
    return with(1, 2) == with(1, 1) ? GroupMetric::Kind::amount : GroupMetric::Kind::rate;
}

}  // namespace

StepCounters metrics_of(const GroupReading& reading, bool holds_whole_sockets) {
    StepCounters counters;
    counters.seconds = reading.seconds;
    Operands sums{{"time", reading.seconds}, {"inverseClock", 1 / reading.clock_hertz}};
    for (const auto& [counter, by_cpu] : reading.counts) {
        sums[counter] = std::accumulate(by_cpu.begin(), by_cpu.end(), 0.0);
        counters.cpus = std::ssize(by_cpu);
    }
    bool any_withheld = false;
    bool any_unread = false;
    for (const auto& [name, formula] : reading.formulas) {
        auto used = names_in_infix(formula);
        std::erase_if(used, [&](std::string_view each) { return !reading.counts.contains(each); });
        if (used.empty()) continue;
        GroupMetric metric{name, kind_of(formula, reading), !std::all_of(used.begin(), used.end(), is_a_cores_own),
                           evaluate_infix(formula, sums)};
        if (metric.is_socket_wide && !holds_whole_sockets) {
            any_withheld = true;
            continue;
        }
        if (is_a_level(name) && std::exchange(metric.kind, GroupMetric::Kind::ratio) != GroupMetric::Kind::ratio) {
            const auto& by_cpu = reading.counts.find(used.front())->second;
            metric.value /= static_cast<double>(std::ranges::count_if(by_cpu, [](double count) { return count > 0; }));
        }
        if (std::isfinite(metric.value)) counters.metrics.push_back(metric);
        any_unread = any_unread || std::ranges::any_of(used, [&](std::string_view each) {
                         return std::isnan(sums.find(each)->second);
                     });
    }
    if (any_unread) counters.note = "LIKWID could not program some counters, so their metrics are left out. ";
    if (any_withheld) counters.note += "Socket-wide metrics are left out, since the job does not hold whole sockets.";
    if (counters.note.ends_with(' ')) counters.note.pop_back();
    return counters;
}

}  // namespace sjoule
