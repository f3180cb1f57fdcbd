#include <algorithm>

#include "core/model/quantities.hpp"
#include "core/model/usage.hpp"
#include "jobs/timeline/timeline.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_lanes = 4;
constexpr double narrowest_share = 0.002;

struct Run {
    StepBar bar;
    std::int64_t steps = 1;

    void absorb(const StepBar& next) {
        bar.to_seconds = std::max(bar.to_seconds, next.to_seconds);
        bar.failed = bar.failed || next.failed;
        bar.label = std::to_string(++steps) + (bar.failed ? " steps, not all successful" : " steps");
    }
};

StepBar bar_of(const StepFigures& step, WallTime start, double seconds) {
    const double from = to_seconds(*step.start - start);
    const bool failed = step.outcome && step.outcome != success && step.outcome != Outcome::partly_seen;
    // Its elapsed time leaves out any suspension, which the axis has.
    double to = step.outcome ? from + step.elapsed_seconds.value_or(0) : seconds;
    if (step.end) to = to_seconds(*step.end - start);
    const std::string label = step.name ? step.id + " " + *step.name : step.id;
    return {failed ? label + ": " + to_string(*step.outcome) : label, std::clamp(from, 0.0, seconds),
            std::clamp(to, 0.0, seconds), 0, failed};
}

}  // namespace

std::vector<StepBar> lay_out_steps(const std::vector<StepFigures>& steps, WallTime start, double seconds) {
    std::vector<StepBar> bars;
    std::vector<StepBar> numbered;
    for (const StepFigures& step : steps) {
        if (!step.start || step.id == "extern") continue;
        (is_numbered_step(step.id) ? numbered : bars).push_back(bar_of(step, start, seconds));
    }
    std::ranges::stable_sort(numbered, {}, &StepBar::from_seconds);

    const double narrowest = narrowest_share * seconds;
    const auto is_narrow = [&](const StepBar& bar) { return bar.to_seconds - bar.from_seconds < narrowest; };
    std::vector<std::vector<Run>> lanes;
    for (StepBar& bar : numbered) {
        // A step's nodes end a moment apart, so the next may seem to begin before that.
        auto lane = std::ranges::find_if(lanes, [&](const std::vector<Run>& each) {
            return each.back().bar.to_seconds <= bar.from_seconds + std::min(narrowest, 1.0);
        });
        if (lane == lanes.end() && lanes.size() < most_lanes) {
            lanes.push_back({{std::move(bar)}});
            continue;
        }
        const bool crowded = lane == lanes.end();
        if (crowded) --lane;
        Run& last = lane->back();
        const bool adjoins = bar.from_seconds - last.bar.to_seconds < narrowest;
        if (crowded || (adjoins && is_narrow(bar) && (last.steps > 1 || is_narrow(last.bar)))) {
            last.absorb(bar);
        } else {
            lane->push_back({std::move(bar)});
        }
    }
    int lane_number = bars.empty() ? 0 : 1;
    for (std::vector<Run>& lane : lanes) {
        for (Run& run : lane) bars.emplace_back(std::move(run.bar)).lane = lane_number;
        ++lane_number;
    }
    return bars;
}

std::vector<StepBar> lay_out_phases(const Job& job, WallTime start, double seconds) {
    std::vector<StepBar> bars;
    const Unit unit = energy_unit(job.used.energy.joules.value_or(0));
    const double offset = to_seconds(job.start.value_or(start) - start);
    const auto on_axis = [&](double time) { return rounded(std::clamp(offset + time, 0.0, seconds), 3); };
    for (const PhaseFigures& phase : job.phases) {
        std::string label = phase.name;
        // The energy of a phase that came again is that of all its spans.
        if (const Real joules = phase.energy.joules; joules && phase.spans.size() == 1)
            label += (phase.energy.quality == Quality::estimated ? ": ~" : ": ") + unit(*joules);
        for (const PhaseSpan& span : phase.spans)
            bars.push_back({label, on_axis(span.from_seconds), on_axis(span.to_seconds), 0, false});
    }
    std::ranges::stable_sort(bars, {}, &StepBar::from_seconds);
    return bars;
}

}  // namespace sjoule
