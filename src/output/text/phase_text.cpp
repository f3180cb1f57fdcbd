#include "output/text/phase_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/model/ranges.hpp"
#include "output/text/figures.hpp"
#include "output/text/headline.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_listed_phases = 12;

// The costliest, in the order in which they began.
std::vector<const PhaseFigures*> listed_phases(const Job& job) {
    auto phases = to_vector(job.phases, pointer_to);
    if (phases.size() <= most_listed_phases) return phases;
    std::ranges::stable_sort(phases, std::greater{}, [](const PhaseFigures* phase) { return phase->energy.joules; });
    phases.resize(most_listed_phases - 1);
    std::ranges::sort(phases);
    return phases;
}

std::string phase_energy(const PhaseFigures& phase, const Job& job) {
    const EnergyFigures& energy = phase.energy;
    const Unit unit = energy_unit(job.used.energy.joules.value_or(0));
    return lower_bound_if(energy.coverage.value_or(1) < 0.95,
                          format_marked_energy(energy.joules, energy.quality, unit));
}

std::string joules_of_a_unit(double joules) {
    if (joules >= 1 || joules == 0) return format_energy(joules);
    if (joules >= 1e-3) return Unit{"mJ", 1e-3}(joules);
    return fmt::format("{:.3g} J", joules);
}

std::string or_dash(const std::string& figure) { return figure.empty() ? "-" : figure; }

}  // namespace

std::string format_units(const WorkFigures& work) {
    if (!work.units) return "";
    const double units = *work.units;
    if (units == std::floor(units) && units < 1e15) return counted(std::llround(units), "unit");
    return fmt::format("{:g} units", units);
}

std::string format_energy_per_unit(const Job& job) {
    if (!job.work.joules_per_unit) return "";
    const char* mark = job.used.energy.quality == Quality::estimated ? "~" : "";
    return lower_bound_if(is_short(job), mark + joules_of_a_unit(*job.work.joules_per_unit));
}

Real share_of_energy(const PhaseFigures& phase, const Job& job) {
    const Real all = job.used.energy.joules;
    return phase.energy.joules && all > 0 ? Real{*phase.energy.joules / *all} : std::nullopt;
}

// Energy is in whole joules, so the power of a moment would be mostly rounding.
std::string format_phase_power(const PhaseFigures& phase) {
    const EnergyFigures& energy = phase.energy;
    double seconds = 0;
    for (const PhaseSpan& span : phase.spans) seconds += span.to_seconds - span.from_seconds;
    if (!energy.joules || seconds < 1 || energy.coverage.value_or(1) < 0.95) return "";
    const double watts = *energy.joules / seconds;
    return (energy.quality == Quality::estimated ? "~" : "") + power_unit(watts)(watts);
}

std::string list_phase_energies(const Job& job) {
    const auto phases = listed_phases(job);
    auto pieces = to_vector(phases, [&](const PhaseFigures* phase) {
        return clipped(phase->name, 40) + " " + (phase->energy.joules ? phase_energy(*phase, job) : "unknown");
    });
    if (phases.size() < job.phases.size())
        pieces.push_back(fmt::format("and {} more", job.phases.size() - phases.size()));
    return fmt::format("{}", fmt::join(pieces, ", "));
}

std::string how_phases_are_known(const Job& job) {
    Real longest;
    for (const PhaseFigures& phase : job.phases) raise_to(longest, phase.interpolated_seconds);
    if (longest.value_or(0) <= 0) return "";
    const auto is_estimate = [](const PhaseFigures& phase) { return phase.energy.quality == Quality::estimated; };
    const bool has_estimates =
        job.used.energy.quality != Quality::estimated && std::ranges::any_of(job.phases, is_estimate);
    return fmt::format(
        "Some phases began between two readings, so the energy of up to {} of a phase is interpolated.{}",
        format_duration(*longest), has_estimates ? " ~ marks a phase for which that is over half of its time." : "");
}

void write_work(TextPage& page, const Job& job) {
    if (!job.work.units) return;
    const std::string each = format_energy_per_unit(job);
    page.row("Work", format_units(job.work) + (each.empty() ? "" : ", " + each + " for each"));
}

void write_phases(TextPage& page, const Job& job) {
    const auto phases = listed_phases(job);
    std::size_t width = 0;
    for (const PhaseFigures* phase : phases) width = std::max(width, columns_of(clipped(phase->name, 18)));
    std::string_view label = "Phases";
    for (const PhaseFigures* phase : phases) {
        const Real share = share_of_energy(*phase, job);
        std::string row =
            fmt::format("{} {:>7} {:>11} {:>4} {:>8}", left_aligned(clipped(phase->name, 18), width),
                        or_dash(format_elapsed(phase->elapsed_seconds)), or_dash(phase_energy(*phase, job)),
                        share ? fmt::format("{:.0f}%", *share * 100) : "-", or_dash(format_phase_power(*phase)));
        if (phase->gpu_utilization) row += fmt::format("  GPU {:3.0f}%", *phase->gpu_utilization * 100);
        if (phase->spans.size() > 1) row += fmt::format("  x{}", phase->spans.size());
        page.row(std::exchange(label, ""), row);
    }
    if (phases.size() < job.phases.size())
        page.row("", fmt::format("and {} more, which --format json lists", job.phases.size() - phases.size()));
    if (const std::string how = how_phases_are_known(job); !how.empty()) page.row("", how);
}

}  // namespace sjoule
