#include "output/text/methods.hpp"

#include <fmt/format.h>

#include "core/model/text.hpp"
#include "output/text/carbon_text.hpp"
#include "output/text/figures.hpp"
#include "output/text/history_text.hpp"

namespace sjoule {
namespace {

// As source_name() calls it.
constexpr std::string_view constant_intensity_source = "a constant";

struct MethodsFacts {
    std::string subject;  // "The Snakemake workflow"
    Tally tally;
    HardwareUsed hardware;
    SiteSettings site;
    std::string intensity_source;
    ReportPeriod covers;
    bool is_unfinished = false;
    std::vector<std::string> meters{};
    Real work_units{};
    Real joules_per_unit{};
};

// "a, b and c"
std::string listed(const std::vector<std::string>& pieces) {
    if (pieces.size() < 2) return pieces.empty() ? "" : pieces.front();
    return fmt::format("{} and {}", fmt::join(pieces.begin(), pieces.end() - 1, ", "), pieces.back());
}

std::string with_noun(const char* noun, const std::vector<std::string>& names) {
    return fmt::format("{}{} {}", noun, names.size() > 1 ? "s" : "", listed(names));
}

std::string where_and_when(const MethodsFacts& facts) {
    const HardwareUsed& hardware = facts.hardware;
    std::string text = facts.subject + " ran";
    if (hardware.nodes) text += " on " + counted(*hardware.nodes, "node");
    if (!hardware.partitions.empty()) text += " in the " + with_noun("partition", hardware.partitions);
    if (!hardware.clusters.empty())
        text += (hardware.nodes || !hardware.partitions.empty() ? " of the " : " on the ") +
                with_noun("cluster", hardware.clusters);
    if (!facts.site.name.empty()) text += " at " + facts.site.name;
    if (const auto [since, until] = facts.covers.period; since && until) {
        const auto day = [&](WallTime time) { return format_local_time(time, facts.covers.zone).substr(0, 10); };
        const std::string last = day(std::max(*since, *until - 1ms));
        text += day(*since) == last ? " on " + last : fmt::format(" from {} to {}", day(*since), last);
    }
    return text + '.';
}

std::string hours_held(const MethodsFacts& facts) {
    const Tally& tally = facts.tally;
    const HardwareUsed& hardware = facts.hardware;
    const auto hours = [&](const Sum& sum, const char* unit, const std::vector<std::string>& models) {
        return fmt::format("{}{} {}-hours{}", tally.jobs_without(sum) > 0 ? "at least " : "",
                           format_amount(sum.value()), unit, models.empty() ? "" : " (" + listed(models) + ')');
    };
    std::vector<std::string> held;
    std::vector<std::string> size;
    if (tally.core_hours.value()) held.push_back(hours(tally.core_hours, "core", hardware.cpu_models));
    if (tally.gpu_hours.amount > 0) held.push_back(hours(tally.gpu_hours, "GPU", hardware.gpu_types));
    if (hardware.most_cpus) size.push_back(counted(*hardware.most_cpus, "CPU"));
    if (hardware.most_gpus > 0) size.push_back(counted(*hardware.most_gpus, "GPU"));
    if (held.empty()) return "";
    if (tally.jobs_that_ran == 1) return fmt::format("The job held {}, for {}.", listed(size), listed(held));
    return fmt::format("The {} held {}, with at most {} in one job.", counted(tally.jobs_that_ran, "job"), listed(held),
                       listed(size));
}

std::string how_energy_is_known(const MethodsFacts& facts) {
    const std::string meters =
        facts.meters.empty() ? "the nodes' meters" : "the nodes' meters (" + listed(facts.meters) + ')';
    const auto [measured, apportioned, accounting, estimated] = facts.tally.joules_by_quality;
    const std::array<std::pair<double, std::string>, 3> ways{
        {{measured + apportioned, "read from " + meters},
         {accounting, "taken from Slurm's accounting"},
         {estimated, "estimated by a model of the hardware's power"}}};
    std::vector<std::string> pieces;
    std::string text;
    for (const auto& [joules, way] : ways) {
        if (joules <= 0) continue;
        pieces.push_back(format_percent(joules / facts.tally.joules.amount) + " was " + way);
        text = pieces.size() == 1 ? "That energy was " + way + '.' : "Of that energy, " + listed(pieces) + '.';
    }
    if (apportioned > 0) {
        add_sentence(text, fmt::format("{} of it is a share of meters that also covered other hardware or jobs.",
                                       measured + accounting + estimated > 0
                                           ? format_percent(apportioned / facts.tally.joules.amount)
                                           : "All"));
    }
    return text;
}

std::string what_energy_covers(const Tally& tally) {
    constexpr std::array scopes{"covers whole nodes", "covers only processors, memory and GPUs",
                                "is not known to cover whole nodes"};
    std::vector<std::string> pieces;
    for (std::size_t i = 0; i < scopes.size(); ++i) {
        const double share = tally.joules_by_scope.at(i) / tally.joules.amount;
        if (share >= 1 - 1e-6) return fmt::format("It {}.", scopes.at(i));
        if (share > 0) pieces.push_back(format_percent(share) + ' ' + scopes.at(i));
    }
    return pieces.empty() ? "" : fmt::format("Of it, {}.", listed(pieces));
}

const char* bound_words(const Tally& tally, bool lacks_more = false) {
    if (tally.is_short() || lacks_more) return "at least ";
    return tally.weakest_quality() == Quality::estimated ? "about " : "";
}

std::string energy_sentences(const MethodsFacts& facts) {
    const Tally& tally = facts.tally;
    if (!tally.joules.value()) return "The energy is unknown.";
    std::string text =
        fmt::format("The energy used was {}{}, without cooling, shared storage and networks.", bound_words(tally),
                    format_energy(tally.joules.amount, common_energy_unit(tally.joules.amount)));
    add_sentence(text, how_energy_is_known(facts));
    add_sentence(text, what_energy_covers(tally));
    if (const Real coverage = tally.coverage.value(); coverage.value_or(1) < full_coverage)
        add_sentence(text, fmt::format("There were readings for {} of the node time.", format_percent(coverage)));
    if (const std::int64_t missing = tally.jobs_without(tally.joules); missing > 0)
        add_sentence(text, fmt::format("The energy of {} is unknown and is left out.", counted(missing, "job")));
    if (tally.joules_maybe_without_gpus > 0) add_sentence(text, "The energy of some GPUs may be missing.");
    if (tally.joules_maybe_shared > 0)
        add_sentence(text, "Slurm's figures are too high if other jobs shared the nodes.");
    if (facts.joules_per_unit) {
        add_sentence(text, fmt::format("The {} units of work took {}{} J each.", format_amount(facts.work_units),
                                       bound_words(tally), format_amount(facts.joules_per_unit)));
    }
    return text;
}

std::string carbon_sentences(const MethodsFacts& facts) {
    const Tally& tally = facts.tally;
    const double pue = facts.site.pue;
    const std::string overhead =
        pue == 1 ? "a power usage effectiveness (PUE) of 1, which leaves out the data centre's overhead"
                 : fmt::format("a power usage effectiveness (PUE) of {:g}", pue);
    if (!tally.intensity.value()) {
        return fmt::format(
            "The emissions were not calculated, because {} is unknown. {}",
            tally.joules.value() ? "the grid's carbon intensity" : "the energy",
            pue == 1 ? "No power usage effectiveness (PUE) was applied." : "The site has " + overhead + '.');
    }
    const double basis = mean_intensity(tally).basis;
    const std::string mean = format_intensity(*tally.intensity.value());
    const std::string intensity =
        facts.intensity_source == constant_intensity_source
            ? "a constant carbon intensity of " + mean
            : fmt::format("the grid's carbon intensity while the work ran ({} on average; source: {})", mean,
                          facts.intensity_source.empty() ? "unknown" : facts.intensity_source);
    std::string text = fmt::format("The emissions were {}{} CO2e. They were calculated from {} and {}.",
                                   bound_words(tally, basis < full_coverage),
                                   format_grams(*carbon_grams(tally, facts.site)), intensity, overhead);
    if (basis < full_coverage)
        add_sentence(text, fmt::format("The intensity is known for {} of the energy.", format_percent(basis)));
    if (tally.kwh_by_forecast > 0)
        add_sentence(text, fmt::format("For {} of that energy, the intensity is a forecast.",
                                       format_percent(tally.kwh_by_forecast / tally.intensity.weight)));
    const Real embodied = embodied_grams(tally, facts.site);
    add_sentence(text, embodied ? fmt::format("The share of making the hardware is estimated at a further {} CO2e.",
                                              format_grams(*embodied))
                                : "The emissions from making the hardware are not included.");
    return text;
}

std::string methods_paragraph(const MethodsFacts& facts, std::string_view version) {
    std::string text = where_and_when(facts);
    if (facts.is_unfinished) add_sentence(text, "The work had not ended when these figures were taken.");
    add_sentence(text, hours_held(facts));
    add_sentence(text, energy_sentences(facts));
    add_sentence(text, carbon_sentences(facts));
    add_sentence(text, fmt::format("The figures are from sjoule {}.", version));
    return printable(text) + '\n';
}

}  // namespace

std::string render_methods(const Job& job, const JobSummary& summary, const SiteSettings& site, const TimeZone& zone,
                           std::string_view version) {
    HardwareFinder hardware;
    hardware.add(summary);
    JobSums sums;
    sums.add(summary);
    MethodsFacts facts{"The job",
                       sums.tally,
                       hardware.finish(""),
                       site,
                       job.carbon.source.value_or(""),
                       {{sums.start, sums.until}, zone},
                       sums.unfinished > 0};
    facts.site.pue = job.carbon.pue.value_or(site.pue);
    facts.work_units = job.work.units;
    facts.joules_per_unit = job.work.joules_per_unit;
    // Only an agent's sources are meters.
    if (job.used.energy.coverage) facts.meters = job.sources;
    std::erase_if(facts.meters, [](const std::string& source) { return source.find("model") != std::string::npos; });
    return methods_paragraph(facts, version);
}

std::string render_methods(const UsageReport& report, std::string_view version) {
    return methods_paragraph(
        {"The computations", report.total, report.hardware, report.site, report.intensity_source, report.covers},
        version);
}

std::string render_methods(const WorkflowReport& report, const TimeZone& zone, std::string_view version) {
    constexpr std::array<const char*, engine_names.size()> subjects{"The Snakemake workflow", "The Nextflow workflow",
                                                                    "The submitit jobs"};
    const JobSums& sums = report.sums;
    const auto engine = report.run.engine;
    return methods_paragraph({engine ? subjects.at(index_of(*engine)) : "The computations",
                              sums.tally,
                              report.hardware,
                              report.site,
                              report.intensity_source,
                              {{sums.start, sums.until}, zone},
                              sums.unfinished > 0,
                              {},
                              sums.work_units,
                              sums.joules_per_unit()},
                             version);
}

}  // namespace sjoule
