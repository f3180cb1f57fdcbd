#include <fmt/core.h>

#include <algorithm>

#include "core/model/mark.hpp"
#include "core/model/text.hpp"
#include "jobs/advice/job_rules.hpp"
#include "jobs/advice/phrases.hpp"

namespace sjoule::rules {
namespace {

// The phases at one end of a run in which its GPUs did next to nothing.
struct IdleEnd {
    double seconds = 0;
    Real gpu_joules = 0;
    bool is_estimate = false;
    const PhaseFigures* longest = nullptr;
    int long_phases = 0;
};

// `phases` starts at that end. A phase that also comes between the GPUs' work cannot be moved to another job.
IdleEnd idle_end_of(const std::vector<const PhaseFigures*>& phases, double below) {
    // A shorter phase is passed over, since its figure of use is coarse or unknown.
    constexpr double shortest_judged_seconds = 2;
    IdleEnd end;
    for (const PhaseFigures* phase : phases) {
        const double seconds = phase->elapsed_seconds.value_or(0);
        if (seconds < shortest_judged_seconds) continue;
        if (phase->spans.size() != 1 || phase->name == overflow_phase_name ||
            phase->gpu_utilization.value_or(1) >= below)
            break;
        end.seconds += seconds;
        const Real joules = phase->energy.gpu_joules;
        end.gpu_joules = end.gpu_joules && joules ? Real{*end.gpu_joules + *joules} : std::nullopt;
        end.is_estimate = end.is_estimate || phase->energy.quality == Quality::estimated;
        if (end.longest == nullptr || seconds > end.longest->elapsed_seconds) end.longest = phase;
        ++end.long_phases;
    }
    return end;
}

std::vector<const PhaseFigures*> phases_over_time(const Job& job) {
    std::multimap<double, const PhaseFigures*> by_start;
    for (const PhaseFigures& phase : job.phases) {
        for (const PhaseSpan& span : phase.spans) by_start.emplace(span.from_seconds, &phase);
    }
    return to_vector(by_start, [](const auto& entry) { return entry.second; });
}

// A name is the user's text, and must not pass for a line to paste, which follows two spaces.
std::string describe_idle_end(const IdleEnd& end, std::string_view which) {
    std::string name;
    for (const std::string_view word : words(end.longest->name)) (name += name.empty() ? "" : " ") += word;
    const std::string time = rough_duration(end.seconds);
    if (end.long_phases > 1) return fmt::format("for {} in its {} phases, mostly in '{}'", time, which, name);
    if (name == first_phase_name) return fmt::format("for {} before its first mark", time);
    return fmt::format("for {} in its {} phase, '{}'", time, which, name);
}

}  // namespace

MaybeFault gpu_waits_in_phase(const JobView& view, const SiteRule& rule) {
    if (!view.gpu_utilization || view.all_gpus_idle) return std::nullopt;
    const auto has_work = [&](const PhaseFigures& phase) {
        return phase.elapsed_seconds >= 2 && phase.gpu_utilization >= rule["below"];
    };
    if (std::ranges::none_of(view.job.phases, has_work)) return std::nullopt;

    auto phases = phases_over_time(view.job);
    const IdleEnd first = idle_end_of(phases, rule["below"]);
    std::ranges::reverse(phases);
    // A job that still runs, or was cut short, may have had more work for its GPUs.
    const bool ran_to_end = view.ending == Ending::succeeded || view.ending == Ending::unknown;
    const IdleEnd last = ran_to_end ? idle_end_of(phases, rule["below"]) : IdleEnd{};
    const auto is_long = [&](const IdleEnd& end) {
        return end.longest != nullptr &&
               end.seconds >= std::max(rule["least_share"] * view.seconds, view.least_seconds);
    };
    if (!is_long(first) && !is_long(last)) return std::nullopt;

    std::string when;
    double seconds = 0;
    Real joules;
    bool is_estimate = false;
    for (const auto& [end, which] : {std::pair{&first, "first"}, std::pair{&last, "last"}}) {
        if (!is_long(*end)) continue;
        when += (when.empty() ? "" : ", and ") + describe_idle_end(*end, which);
        seconds += end->seconds;
        add_known(joules, end->gpu_joules);
        is_estimate = is_estimate || end->is_estimate;
    }
    std::string cost = unit_hours(seconds * as_real(view.gpus), view.sliced ? "slice" : "GPU");
    if (joules > 0) cost += (is_estimate ? " and an estimated " : " and ") + energy_amount(*joules);
    return Fault{
        {fmt::format("The job's {} waited {}.", view.gpus == 1 ? "GPU" : "GPUs", when),
         fmt::format("That cost {}.", cost),
         "Run that part as a job of its own without GPUs, and chain the jobs with sbatch --dependency=afterok."},
        0.9 * seconds / view.seconds};
}

}  // namespace sjoule::rules
