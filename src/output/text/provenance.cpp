#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/model/quantities.hpp"
#include "core/model/text.hpp"
#include "output/text/carbon_text.hpp"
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
    std::string qualities = shares(tally.joules_by_quality, {"measured", "apportioned from shared meters",
                                                             "from Slurm's accounting", "estimated by a model"});
    if (!tally.is_short()) return qualities;
    std::string text = "A lower bound.";
    if (const Real coverage = tally.coverage.value(); coverage && *coverage < 1 - 1e-6) {
        text += fmt::format(" There are readings for {} of the node time that measured jobs held.",
                            format_percent(coverage));
    } else if (tally.joules_partly_read > 0) {
        text += " Some readings are missing or damaged.";
    }
    if (const auto missing = tally.jobs_without(tally.joules); missing > 0)
        text += fmt::format(" The energy of {} is unknown.", counted(missing, "job"));
    if (tally.joules_maybe_without_gpus > 0) {
        text += fmt::format(" GPUs may be missing from {} of it.",
                            format_energy(tally.joules_maybe_without_gpus, common_energy_unit(joules_per_kwh)));
    }
    // "100% measured" would read as if nothing were missing.
    if (constexpr std::string_view all = "100% "; qualities.starts_with(all)) qualities.erase(0, all.size());
    return qualities.empty() ? text : text + " What is counted is " + qualities;
}

std::string describe_scope(const Tally& tally) {
    std::string text =
        shares(tally.joules_by_scope, {"whole nodes", "components only (CPUs, memory, GPUs)", "of unknown scope"});
    const Unit unit = common_energy_unit(joules_per_kwh);
    if (tally.joules_maybe_shared > 0) {
        text += fmt::format(
            " {} is Slurm's figure for whole nodes of unknown size. It is too high if those nodes were shared.",
            format_energy(tally.joules_maybe_shared, unit));
    }
    return text;
}

std::string describe_waste(const Tally& tally) {
    if (tally.wasted_joules.amount <= 0) return "";
    std::string text =
        "An estimate: " + shares(tally.wasted_joules_by_cause, {"idle CPUs", "idle GPUs", "failed jobs"});
    if (const double basis = wasted_share(tally).basis; basis < Ratio::full_basis)
        text += fmt::format(" It is known for jobs with {} of the energy.", format_percent(basis));
    return text;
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

std::string describe_gpu_memory(const Tally& tally) {
    if (tally.gpu_memory_peak_bytes.value_or(0) <= 0) return "";
    return fmt::format("The most GPU memory that one job used was {}.", format_bytes(*tally.gpu_memory_peak_bytes));
}

std::string describe_prices(const Tally& tally, const SiteSettings& site) {
    if (!site.tariff || !tally.joules.value()) return "";
    if (!cost_of(tally, site)) return "Unknown: the site has no price for some of the time that each job ran.";
    std::string text = "Prices vary by time.";
    if (const Real mean = tally.price.value())
        text += fmt::format(" Their mean over this energy is {:.4g} a kWh.", *mean);
    if (const auto missing = jobs_without_price(tally, site); missing > 0) {
        text += fmt::format(" The cost lacks {} that ran at a time with no price, so it is of {} of the energy.",
                            counted(missing, "job"), format_percent(cost_coverage(tally, site)));
    }
    return text;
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

std::string marked(const Tally& tally, const std::string& figure, bool lacks_more) {
    const bool is_estimate = !figure.empty() && tally.weakest_quality() == Quality::estimated;
    return lower_bound_if(tally.is_short() || lacks_more, (is_estimate ? "~" : "") + figure);
}

std::string marked_carbon(const Tally& tally, const std::string& figure) {
    return marked(tally, figure, mean_intensity(tally).basis < full_coverage);
}

std::string marked_waste(const Tally& tally, const std::string& figure) {
    if (figure.empty()) return "";
    return lower_bound_if(tally.is_short() || wasted_share(tally).basis < Ratio::full_basis, '~' + figure);
}

std::string energy_cell(const Tally& tally, const Unit& unit) {
    return lower_bound_if(tally.is_short(), format_marked_energy(tally.joules.value(), tally.weakest_quality(), unit));
}

std::string carbon_cell(const Tally& tally, const SiteSettings& site) {
    const Real grams = carbon_grams(tally, site);
    return grams ? marked_carbon(tally, format_grams(*grams)) : "";
}

std::string cost_cell(const Tally& tally, const SiteSettings& site) {
    return marked(tally, format_money(cost_of(tally, site)), jobs_without_price(tally, site) > 0);
}

std::string price_remark(const Tally& tally, const SiteSettings& site) {
    if (!site.tariff) return site.price_per_kwh ? fmt::format("at {:g}", *site.price_per_kwh) : "";
    const Real mean = tally.price.value();
    return mean ? fmt::format("at a mean of {:.4g}", *mean) : "";
}

std::string marks_in(const std::vector<const Tally*>& tallies) {
    const auto any = [&](auto holds) {
        return std::ranges::any_of(tallies, [&](const Tally* tally) { return holds(*tally); });
    };
    std::string text;
    if (any([](const Tally& tally) {
            return tally.weakest_quality() == Quality::estimated || tally.wasted_joules.value();
        }))
        add_sentence(text, "~ is an estimate, in whole or in part.");
    if (any([](const Tally& tally) { return tally.weakest_quality() == Quality::accounting; }))
        add_sentence(text, "* has Slurm's figures in it.");
    if (any([](const Tally& tally) {
            return tally.is_short() || (tally.price.jobs > 0 && tally.price.jobs < tally.joules.jobs) ||
                   marked_waste(tally, "1").starts_with('>') ||
                   (tally.intensity.value() && marked_carbon(tally, "1").starts_with('>'));
        }))
        add_sentence(text, "> is a lower bound.");
    return text;
}

std::string format_hours(const Tally& tally, const Sum& hours) {
    return lower_bound_if(tally.jobs_without(hours) > 0, format_amount(hours.value()));
}

std::string energy_remark(const Tally& tally) {
    constexpr std::array<const char*, quality_names.size()> words{"measured", "apportioned", "Slurm's figure",
                                                                  "estimated"};
    const auto quality = tally.weakest_quality();
    if (!quality) return "";
    const double share = tally.joules_by_quality.at(index_of(*quality)) / tally.joules.amount;
    std::string text = (share < 1 - 1e-6 ? format_percent(share) + ' ' : "") + words.at(index_of(*quality));
    if (!tally.is_short()) return text;
    text += "; a lower bound";
    if (const Real coverage = tally.coverage.value(); coverage && *coverage < 1 - 1e-6)
        text += ", with readings for " + format_percent(coverage) + " of the node time";
    if (const auto missing = tally.jobs_without(tally.joules); missing > 0)
        text += ", without " + counted(missing, "job");
    return text;
}

}  // namespace sjoule
