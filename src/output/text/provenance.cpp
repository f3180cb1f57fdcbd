#include <fmt/format.h>

#include <numeric>

#include "core/model/quantities.hpp"
#include "output/text/figures.hpp"
#include "output/text/history_text.hpp"

namespace sjoule {
namespace {

template <std::size_t size>
std::string shares(const std::array<double, size>& amounts, const std::array<const char*, size>& phrases) {
    const double total = std::accumulate(amounts.begin(), amounts.end(), 0.0);
    std::vector<std::string> pieces;
    for (std::size_t i = 0; i < size; ++i) {
        if (amounts.at(i) > 0) pieces.push_back(format_percent(amounts.at(i) / total) + ' ' + phrases.at(i));
    }
    return pieces.empty() ? "" : fmt::format("{}.", fmt::join(pieces, ", "));
}

}  // namespace

std::string describe_quality(const Tally& tally) {
    if (tally.jobs_that_ran > 0 && tally.joules.jobs == 0)
        return "Unknown: no job has a reading or an estimate. A dump of sacct needs the columns Elapsed and AllocCPUS "
               "for one.";
    return shares(tally.joules_by_quality,
                  {"measured", "apportioned from shared meters", "from Slurm's accounting", "estimated by a model"});
}

std::string describe_scope(const Tally& tally) {
    std::string text =
        shares(tally.joules_by_scope, {"whole nodes", "components only (CPUs, memory, GPUs)", "of unknown scope"});
    if (tally.joules_maybe_without_gpus > 0) {
        text += fmt::format(" GPUs may be missing from the {} that Slurm gave for GPU jobs.",
                            format_energy(tally.joules_maybe_without_gpus));
    }
    if (tally.joules_maybe_shared > 0) {
        text += fmt::format(
            " {} is Slurm's figure for whole nodes, and these records cannot tell whether other jobs shared them. If "
            "so, it is too high.",
            format_energy(tally.joules_maybe_shared));
    }
    return text;
}

std::string describe_waste(const Tally& tally) {
    if (tally.wasted_joules.amount <= 0) return "";
    return "An estimate: " + shares(tally.wasted_joules_by_cause, {"idle CPUs", "idle GPUs", "failed jobs"});
}

std::string describe_gpu_meters(const Tally& tally, const SiteSettings& site) {
    const double metered_hours = tally.gpu_under_threshold.weight;
    if (metered_hours <= 0) return tally.gpu_hours.amount > 0 ? "None was metered, so their watts are unknown." : "";
    const std::string of_all = tally.gpu_hours.amount > metered_hours * (1 + 1e-9)
                                   ? " of " + format_amount(tally.gpu_hours.amount)
                                   : std::string{};
    return fmt::format("{}{} GPU-hours were metered; in {} of those, the GPU averaged under {:g} W over its job.",
                       format_amount(metered_hours), of_all, format_percent(tally.gpu_under_threshold.value()),
                       site.gpu_threshold_watts);
}

std::string describe_gaps(const Tally& tally) {
    std::vector<std::string> pieces;
    const auto note = [&](std::string_view name, const auto& figure) {
        if (figure.jobs == 0 || tally.jobs_without(figure) <= 0) return;
        pieces.push_back(fmt::format("{} for {}", name, format_count(tally.jobs_without(figure))));
    };
    note("core-hours", tally.core_hours);
    note("GPU-hours", tally.gpu_hours);
    note("energy", tally.joules);
    note("carbon", tally.intensity);
    note("CPU efficiency", tally.cpu_efficiency);
    note("memory efficiency", tally.memory_efficiency);
    note("waste", tally.wasted_joules);
    if (pieces.empty()) return "";
    return fmt::format("Of the {} that ran, unknown and left out: {}.", counted(tally.jobs_that_ran, "job"),
                       fmt::join(pieces, ", "));
}

std::string marked(const Tally& tally, const std::string& figure) {
    return (!figure.empty() && tally.weakest_quality() == Quality::estimated ? "~" : "") + figure;
}

Real cost_of(const Tally& tally, const SiteSettings& site) {
    return tally.kwh() && site.price_per_kwh ? Real{*tally.kwh() * *site.price_per_kwh} : std::nullopt;
}

}  // namespace sjoule
