#include "site/plan/idle_estimate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/quantities.hpp"
#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"
#include "site/plan/inventory.hpp"

namespace sjoule {
namespace {

// A job's first reading can come a moment after its start.
constexpr auto ledger_grace = 1min;

// Whether a job of the period ran where there was no ledger.
bool has_unmetered_jobs(const SiteRecords& records, const ClusterFacts& cluster, const TimeSpan& period) {
    std::map<std::uint32_t, WallTime> metered;
    WallTime first_ledger = WallTime::max();
    for (const auto& [name, since] : cluster.metered_since) {
        first_ledger = std::min(first_ledger, since);
        if (const auto number = records.numbers.number_of(name)) metered[*number] = since;
    }
    return std::ranges::any_of(records.jobs, [&](const RecordedJob& job) {
        if (job.run.to <= period.from || job.run.from >= period.to) return false;
        const WallTime start = std::max(job.run.from, period.from) + ledger_grace;
        bool is_unmetered = start < first_ledger;
        records.for_each_node(job, [&](std::uint32_t node) {
            const auto found = metered.find(node);
            is_unmetered = is_unmetered || found == metered.end() || start < found->second;
        });
        return is_unmetered;
    });
}

// What a job holds is taken from the sum of all nodes, since the records do not say how it lies on each.
HourlySums unheld_joules(const SiteRecords& records, const Inventory& inventory, const ClusterFacts& cluster) {
    HourlySums joules{records.covered};
    for (const InventoryNode& node : inventory.nodes)
        joules.add({node.present.from, std::min(node.present.to, node.metered_since)},
                   node.count * node.hardware.idle_watts());
    for (std::size_t i = 0; i < records.jobs.size(); ++i) {
        const RecordedJob& job = records.jobs[i];
        if (cluster.metered_since.empty()) {
            joules.add(job.run, -inventory.taken_watts[i]);
            continue;
        }
        records.for_each_node(job, [&](std::uint32_t number) {
            const InventoryNode& node = inventory.nodes[number];
            joules.add({job.run.from, std::min(job.run.to, node.metered_since)}, -watts_taken_on(node, job));
        });
    }
    return joules;
}

std::string nodes_in_words(const Inventory& inventory, const ClusterFacts& cluster, std::int64_t nodes) {
    if (!inventory.has_names) {
        return fmt::format(
            "The records name no nodes, so all {} are taken to be alike, with as many GPUs as jobs held at one time.",
            format_count(nodes));
    }
    std::string text = fmt::format("It is for the {} that jobs name, with the sizes that the jobs show.",
                                   counted(nodes - inventory.nodes_never_used, "node"));
    if (inventory.nodes_never_used > 0) {
        add_sentence(text, fmt::format("It adds {} that no job used, each like a usual node.",
                                       counted(inventory.nodes_never_used, "node")));
    } else if (!cluster.nodes) {
        add_sentence(text, "If the cluster has more, give their number with --nodes N.");
    } else if (cluster.nodes < nodes) {
        add_sentence(text, "That is more than --nodes gives.");
    }
    if (inventory.nodes_part_time > 0) {
        add_sentence(text, fmt::format("It takes {} to have been added or retired, going by the first and last jobs.",
                                       counted(inventory.nodes_part_time, "node")));
    }
    return text;
}

std::string basis_of(const SiteRecords& records, const Inventory& inventory, const ClusterFacts& cluster,
                     const AccountingSettings& model) {
    std::int64_t nodes = 0;
    bool has_gpus = false;
    for (const InventoryNode& node : inventory.nodes) {
        if (node.metered_since <= std::max(node.present.from, records.covered.front().from)) continue;
        nodes += std::llround(node.count);
        has_gpus = has_gpus || node.hardware.gpus > 0;
    }
    std::string text =
        fmt::format("Idle energy{} is an estimate: {:g} W for each {} that no job held{}.",
                    cluster.metered_since.empty() ? "" : " where a node has no ledger", model.idle_watts_per_cpu,
                    model.watts_are_per_core ? "core" : "CPU", has_gpus ? ", and the idle power of each such GPU" : "");
    add_sentence(text, nodes_in_words(inventory, cluster, nodes));
    add_sentence(text, "It assumes that no node was switched off.");
    add_sentence(
        text, fmt::format("The records are complete from {} to {}, and no other time is counted.",
                          format_timestamp(records.covered.front().from), format_timestamp(records.covered.back().to)));
    if (records.covered.size() > 1) add_sentence(text, "Times of over a week in which no job ran are left out too.");
    if (records.may_lack_gpus) add_sentence(text, "GPUs that Slurm does not account for are left out.");
    return text;
}

}  // namespace

IdleEstimate estimate_idle(const JobSource& source, const TimeSpan& period, const ClusterFacts& cluster) {
    const SiteRecords records = read_site_records(source, period, cluster);
    const bool has_ledger_for_all =
        !cluster.metered_since.empty() && cluster.nodes <= std::ssize(cluster.metered_since);
    if (has_ledger_for_all && !has_unmetered_jobs(records, cluster, period)) return {};
    const auto unknown = [](const std::string& why) {
        return IdleEstimate{{}, "Idle energy is unknown. " + why, true};
    };
    if (records.covered.empty()) {
        return unknown(records.jobs.empty() && records.jobs_without_times > 0
                           ? "The jobs have no times. Add the columns Start and End to the dump."
                           : "The records do not cover any of the period. Give all users' jobs of several days.");
    }
    const auto inventory = take_inventory(records, cluster);
    if (!inventory) return unknown(inventory.error().message);

    IdleEstimate estimate;
    for (const auto& [span, joules] : unheld_joules(records, *inventory, cluster).hours()) {
        // What is left of a full cluster's sum is rounding.
        estimate.hours.push_back({span.from, span.to, joules >= 1 ? joules : 0});
    }
    estimate.basis = basis_of(records, *inventory, cluster, source.site().settings.accounting);
    return estimate;
}

}  // namespace sjoule
