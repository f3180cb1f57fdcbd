#include "output/text/site_wording.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/model/text.hpp"
#include "output/text/figures.hpp"

namespace sjoule {
namespace {

std::string energy_basis_of(const KnownKwh& energy) {
    const double kwh = energy.kwh().value_or(0);
    std::vector<std::string> pieces;
    for (const auto& [part, words] : {std::pair{energy.measured_kwh, "measured"},
                                      {energy.accounting_kwh, "from Slurm's accounting"},
                                      {energy.estimated_kwh, "estimated"}}) {
        if (part > 0) pieces.push_back(format_percent(part / kwh) + ' ' + words);
    }
    return fmt::format("{}", fmt::join(pieces, ", "));
}

std::string pue_words(const SiteReport& report) {
    const auto [least, most] = std::ranges::minmax(to_vector(report.clusters, &SiteCluster::pue));
    return least == most ? fmt::format("a PUE of {:g}", least) : fmt::format("PUEs of {:g} to {:g}", least, most);
}

bool counts_cooling(const SiteReport& report) {
    return std::ranges::any_of(report.clusters, [](const SiteCluster& each) { return each.pue > 1; });
}

std::string describe_site_energy(const SiteFigures& figures) {
    std::string text;
    if (const std::string basis = energy_basis_of(figures.computers()); !basis.empty()) text = "It is " + basis + ".";
    if (figures.is_lower_bound()) add_sentence(text, "It is a lower bound.");
    if (figures.coverage() < full_coverage && figures.coverage()) {
        add_sentence(text, fmt::format("There are readings for {} of the time in which nodes with an agent were on.",
                                       format_percent(figures.coverage())));
    }
    if (figures.lacks_time) add_sentence(text, "The records do not reach over the whole period.");
    if (figures.lacks_energy)
        add_sentence(text, "The energy of some jobs, of their GPUs or of idle hardware is missing from the records.");
    if (!figures.system.is_known) add_sentence(text, "Only agents can tell the energy of the system's own work.");
    if (figures.off_node_hours > 0) {
        add_sentence(text, fmt::format("Nodes were powered down for {} node-hours, whose energy is not counted.",
                                       format_amount(figures.off_node_hours)));
    }
    return text;
}

std::string describe_site_scope(const SiteFigures& figures) {
    std::string text = "Storage, the network and login nodes are not counted.";
    if (const Real kwh = figures.computers().kwh(); kwh > 0 && figures.components_kwh > *kwh * (1 - full_coverage)) {
        add_sentence(text, fmt::format("{} of the energy covers only CPUs, memory and GPUs. Whole nodes draw more, for "
                                       "their fans and power supplies.",
                                       format_percent(std::min(figures.components_kwh / *kwh, 1.0))));
    }
    return text;
}

std::string describe_site_cost(const SiteFigures& figures) {
    if (!figures.cost) return "It is unknown. Set site.price_per_kwh, or give --price.";
    std::string text = "It is that of the energy with cooling, at the price of its time.";
    if (!whole_cost(figures))
        add_sentence(text,
                     fmt::format("Prices are known for {} of the energy.", format_percent(figures.cost_coverage())));
    return text;
}

std::string describe_site_carbon(const SiteReport& report) {
    const SiteFigures& figures = report.period.figures;
    if (!figures.carbon_grams || figures.kwh_with_carbon <= 0)
        return "It is unknown. Set carbon.provider, or give --intensity.";
    std::string text = fmt::format("It is that of the energy with cooling, at a mean of {:.0f} g/kWh",
                                   *figures.carbon_grams / figures.kwh_with_carbon);
    text += report.intensity_source ? fmt::format(" ({}).", printable(*report.intensity_source)) : ".";
    if (!whole_carbon(figures)) {
        add_sentence(text, fmt::format("Intensities are known for {} of the energy.",
                                       format_percent(figures.carbon_coverage())));
    }
    return text;
}

std::string describe_year_before(const SiteReport& report, const TimeZone& zone) {
    if (!report.year_before) return "There are no records of the same period a year before.";
    const SitePeriod& before = *report.year_before;
    std::string text = fmt::format("A year before is {}. Its energy is {}.", format_site_period(before, zone),
                                   energy_basis_of(before.figures.computers()));
    if (before.recorded_share < full_coverage) {
        add_sentence(text, report.clusters.size() > 1 ? "Some clusters have records of only a part of it, or of none."
                                                      : fmt::format("The records reach over only {} of it.",
                                                                    format_percent(before.recorded_share)));
    }
    if (!change_in_a_year(report, [](const SiteFigures& figures) { return figures.facility_kwh; }))
        add_sentence(text, "No change is given, because the two periods are not known equally well.");
    return text;
}

std::string describe_site_projects(const SiteReport& report) {
    if (report.projects.empty()) return "";
    std::string text = "They are as in sjoule usage, so their cost has no cooling. Waste is always an estimate.";
    double kwh = 0;
    for (const SiteProject& project : report.projects) kwh += project.kwh.value_or(0);
    const double of_jobs = report.period.figures.jobs.kwh().value_or(0);
    if (std::abs(kwh - of_jobs) <= (1 - full_coverage) * of_jobs) return text;
    return text + fmt::format(
                      " They add up to {} kWh. That differs from the jobs' energy above, because a job at an edge of "
                      "the period counts in proportion to its time, and the ledger lacks the jobs of silent nodes.",
                      format_amount(kwh));
}

}  // namespace

std::string format_estimate(Real amount) {
    if (!amount) return "";
    const double size = std::abs(*amount);
    const double step = size < 100 ? 0 : std::pow(10, std::floor(std::log10(size)) - 2);
    return (*amount < 0 ? "-" : "") + format_amount(step > 0 ? std::round(size / step) * step : size);
}

std::string site_title(const SiteReport& report) {
    std::vector<std::string> names;
    if (report.name) names.push_back(clipped(*report.name, 80));
    for (const SiteCluster& each : report.clusters) {
        if (each.cluster) add_once(names, clipped(*each.cluster, 40));
    }
    return fmt::format("{}", fmt::join(names, ", "));
}

std::string format_site_period(const SitePeriod& period, const TimeZone& zone) {
    return format_period(report_period({period.since, period.until}, {}, zone));
}

std::vector<Tile> site_tiles(const SiteReport& report) {
    const SiteFigures& figures = report.period.figures;
    const auto remark = [&](Real (*figure_of)(const SiteFigures&), std::string otherwise) {
        const Real change = change_in_a_year(report, figure_of);
        return change ? format_change(change) + " on a year before" : std::move(otherwise);
    };
    const bool cools = counts_cooling(report);
    const auto part = [](Real coverage) {
        return coverage > 0 && coverage < full_coverage ? "for " + format_percent(coverage) + " of the energy" : "";
    };
    return {{cools ? "Energy with cooling, kWh" : "Energy, kWh", marked_facility_kwh(figures),
             remark([](const SiteFigures& of) { return of.facility_kwh; },
                    cools ? "at " + pue_words(report) : "without cooling")},
            {report.currency ? "Cost, " + money_heading(report.currency) : "Cost", marked_cost(figures),
             remark(whole_cost, part(figures.cost_coverage()))},
            {"Carbon, kg CO2e", marked_carbon_kg(figures), remark(whole_carbon, part(figures.carbon_coverage()))},
            {"Measured", format_percent(figures.computers().measured_share()), "of the energy"}};
}

std::vector<std::string> site_summary(const SiteReport& report) {
    const SiteFigures& figures = report.period.figures;
    std::vector<std::string> sentences;
    if (const Real all = figures.computers().kwh(); all > 0 && figures.idle.is_known && figures.jobs.is_known) {
        sentences.push_back(fmt::format("Jobs used {} of the computers' energy, and hardware that ran no job used {}.",
                                        format_percent(figures.jobs.kwh().value_or(0) / *all),
                                        format_percent(figures.idle.kwh().value_or(0) / *all)));
    }
    Lever together;
    for (const Lever& lever : report.savings) {
        for (const auto amount : {&Lever::kwh, &Lever::low_kwh, &Lever::high_kwh, &Lever::cost, &Lever::carbon_grams})
            add_known(together.*amount, lever.*amount);
    }
    if (together.kwh > 0) {
        sentences.push_back(fmt::format("The first action to take is \"{}\". {}",
                                        printable(report.savings.front().title),
                                        describe_lever(report.savings.front(), report, "It")));
        sentences.push_back(describe_lever(together, report, "The whole plan"));
    }
    std::set<std::pair<Text, std::string>> sick;
    for (const SickNode& node : report.sick_nodes) sick.emplace(node.cluster, node.node);
    if (!sick.empty())
        sentences.push_back(fmt::format("{} {} attention now.", counted(std::ssize(sick), "node"),
                                        sick.size() == 1 ? "needs" : "need"));
    return sentences;
}

std::string describe_lever(const Lever& lever, const SiteReport& report, std::string_view subject) {
    std::vector<std::string> saved;
    if (lever.kwh > 0) {
        saved.push_back(fmt::format("{} kWh ({} to {})", format_estimate(lever.kwh), format_estimate(lever.low_kwh),
                                    format_estimate(lever.high_kwh)));
    }
    if (lever.carbon_grams > 0) saved.push_back(format_estimate(*lever.carbon_grams / 1000) + " kg of CO2e");
    std::vector<std::string> freed;
    if (lever.freed_core_hours > 0) freed.push_back(format_estimate(lever.freed_core_hours) + " core-hours");
    if (lever.freed_gpu_hours > 0) freed.push_back(format_estimate(lever.freed_gpu_hours) + " GPU-hours");
    std::string text;
    if (!saved.empty()) text = fmt::format("{} would save about {} a year.", subject, fmt::join(saved, " and "));
    if (lever.cost > 0) {
        add_sentence(text, fmt::format("The yearly cost would fall by {}{}.", format_estimate(lever.cost),
                                       report.currency ? ' ' + money_heading(report.currency) : ""));
    }
    if (!freed.empty()) add_sentence(text, fmt::format("{} would free {} a year.", subject, fmt::join(freed, " and ")));
    return text;
}

std::vector<Remark> sick_node_remarks(const SiteReport& report) {
    constexpr std::size_t most_shown = 10;
    std::vector<Remark> remarks;
    for (const SickNode& node : report.sick_nodes | std::views::take(most_shown)) {
        const std::string name = node.cluster ? *node.cluster + ' ' + node.node : node.node;
        remarks.push_back({clipped(name, 40), printable(node.text)});
    }
    if (const std::size_t more = report.sick_nodes.size() - remarks.size(); more > 0)
        remarks.push_back({"Others", fmt::format("sjoule nodes lists these and {} more.", more)});
    return remarks;
}

std::vector<Remark> site_remarks(const SiteReport& report, const TimeZone& zone) {
    const SiteFigures& figures = report.period.figures;
    std::vector<Remark> remarks{
        {"Energy", describe_site_energy(figures)},
        {"Scope", describe_site_scope(figures)},
        {"Cooling", counts_cooling(report)
                        ? fmt::format("It is not measured. The facility's energy is that of the computers at {}.",
                                      pue_words(report))
                        : "It is not counted, because the PUE is 1. Set carbon.pue, or give --pue."},
        {"Cost", report.clusters.size() > 1 && !figures.cost ? "" : describe_site_cost(figures)},
        {"Carbon", describe_site_carbon(report)},
        {"Earlier", describe_year_before(report, zone)},
        {"Projects", describe_site_projects(report)}};
    for (const std::string& note : report.notes)
        remarks.push_back({&note == report.notes.data() ? "Notes" : "", printable(note)});
    std::erase_if(remarks, [](const Remark& remark) { return remark.text.empty(); });
    return remarks;
}

}  // namespace sjoule
