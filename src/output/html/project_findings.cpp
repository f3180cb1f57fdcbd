#include <fmt/format.h>

#include <algorithm>

#include "core/model/quantities.hpp"
#include "output/html/project_html.hpp"
#include "output/text/figures.hpp"

namespace sjoule {
namespace {

// "a", "a and b", "a, b and c"
std::string listed(const std::vector<std::string>& pieces) {
    if (pieces.size() < 2) return pieces.empty() ? "" : pieces.front();
    return fmt::format("{} and {}", fmt::join(pieces.begin(), pieces.end() - 1, ", "), pieces.back());
}

std::string size_finding(const Tally& own, const Tally& cluster) {
    std::vector<std::string> shares;
    const auto add = [&](const Sum& part, const Sum& whole, std::string_view name) {
        const Real share = share_of(part.value(), whole.value());
        if (share <= 0) return;
        shares.push_back(
            fmt::format("{} of {} {}", format_percent(share), shares.empty() ? "the cluster's" : "its", name));
    };
    add(own.core_hours, cluster.core_hours, "core-hours");
    add(own.gpu_hours, cluster.gpu_hours, "GPU-hours");
    add(own.joules, cluster.joules, "jobs' energy");
    return shares.empty() ? "" : "The project used " + listed(shares) + ".";
}

std::string efficiency_finding(const Tally& own, const Tally& cluster) {
    const auto beside = [](const WeightedMean& mean) {
        return mean.value() ? " (cluster: " + format_percent(mean.value()) + ")" : "";
    };
    std::vector<std::string> pieces;
    if (const Real cpu = own.cpu_efficiency.value()) {
        pieces.push_back(
            fmt::format("used {} of their CPU time{}", format_percent(cpu), beside(cluster.cpu_efficiency)));
    }
    if (const Real memory = own.memory_efficiency.value()) {
        pieces.push_back(fmt::format("{}{} of their memory{}", pieces.empty() ? "used " : "", format_percent(memory),
                                     beside(cluster.memory_efficiency)));
    }
    return pieces.empty() ? "" : "Its jobs " + listed(pieces) + ".";
}

std::string gpu_finding(const Tally& own, const Tally& cluster, const SiteSettings& site) {
    const Real watts = own.gpu_watts.value();
    if (!watts) return own.gpu_hours.amount > 0 ? "Its GPUs were not metered, so their power is unknown." : "";
    const Real cluster_watts = cluster.gpu_watts.value();
    return fmt::format("Its metered GPUs drew {:.0f} W on average{}; {} of their hours were under {:g} W.", *watts,
                       cluster_watts ? fmt::format(" (cluster: {:.0f} W)", *cluster_watts) : "",
                       format_percent(own.gpu_under_threshold.value()), site.gpu_threshold_watts);
}

std::string waste_finding(const Tally& own, const Tally& cluster) {
    if (own.wasted_share() <= 0) return "";
    constexpr std::array<std::string_view, waste_cause_names.size()> causes{
        "CPUs that were held and left idle", "GPUs that were held and left idle", "jobs that failed"};
    const auto& by_cause = own.wasted_joules_by_cause;
    const auto largest =
        static_cast<std::size_t>(std::max_element(by_cause.begin(), by_cause.end()) - by_cause.begin());
    return fmt::format(
        "An estimated {}, {} of its energy, was wasted{}. The largest cause was {}.{}",
        format_energy(own.wasted_joules.amount), format_percent(own.wasted_share()),
        cluster.wasted_share() ? " (cluster: " + format_percent(cluster.wasted_share()) + ")" : "", causes.at(largest),
        own.wasted_joules.jobs < own.joules.jobs ? " Some jobs could not be judged, so it may be more." : "");
}

std::string failure_finding(const ProjectReport& project) {
    if (project.total.jobs_that_ran == 0) return "None of its jobs started.";
    if (project.failed_jobs == 0) return "";
    return fmt::format("{} of its {} failed, or ran out of time or memory.", format_count(project.failed_jobs),
                       counted(project.total.jobs, "job"));
}

std::string caveat(const Tally& own) {
    if (own.jobs_that_ran == 0) return "";
    if (own.joules.jobs == 0) return "Its energy is unknown.";
    const Real estimated = share_of(own.joules_by_quality[index_of(Quality::estimated)], own.joules.amount);
    std::vector<std::string> pieces;
    if (estimated > 0) pieces.push_back(format_percent(estimated) + " of the energy is a model's estimate.");
    if (own.joules_maybe_without_gpus > 0)
        pieces.emplace_back("Slurm's figures for its GPU jobs may leave out the GPUs.");
    if (const auto missing = own.jobs_without(own.joules); missing > 0) {
        pieces.push_back(fmt::format("The energy of {} is unknown and left out.", counted(missing, "job")));
    }
    return fmt::format("{}", fmt::join(pieces, " "));
}

}  // namespace

Html findings_section(const ProjectReports& reports, const ProjectReport& project) {
    const Tally& own = project.total;
    const Tally cluster = reports.cluster_total.value_or(Tally{});
    Html items;
    for (const std::string& finding :
         {size_finding(own, cluster), efficiency_finding(own, cluster), gpu_finding(own, cluster, reports.site),
          waste_finding(own, cluster), failure_finding(project), caveat(own)}) {
        if (!finding.empty()) items += element("li", "", finding);
    }
    return items.empty() ? "" : section("Findings", element("ul", "", items));
}

}  // namespace sjoule
