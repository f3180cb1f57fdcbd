#include "site/plan/inventory.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/quantities.hpp"
#include "site/plan/named_nodes.hpp"

namespace sjoule {
namespace {

constexpr std::int64_t most_nodes_of_a_site = 1'000'000;
// If more of the jobs lack a figure, too much of their hardware would pass for idle.
constexpr double most_lacking = 0.05;

double share_of_time_of(const SiteRecords& records, auto&& counts) {
    double all = 0;
    double counted = 0;
    for (const RecordedJob& job : records.jobs) {
        const double weight = job.seconds() * covered_share(records.covered, job.run) * std::max(job.nodes, 1U);
        all += weight;
        if (counts(job)) counted += weight;
    }
    return all > 0 ? counted / all : 0;
}

// The most that was in use at one time.
double peak_of(std::vector<std::pair<WallTime, double>> changes) {
    std::ranges::sort(changes);
    double now = 0;
    double peak = 0;
    for (const auto& [time, change] : changes) peak = std::max(peak, now += change);
    return peak;
}

double peak_held(const SiteRecords& records, float HeldHardware::* amount) {
    std::vector<std::pair<WallTime, double>> changes;
    for (const RecordedJob& job : records.jobs) {
        if (job.held.*amount == 0 || !job.is_steady) continue;
        changes.emplace_back(job.run.from, job.held.*amount);
        changes.emplace_back(job.run.to, -(job.held.*amount));
    }
    return peak_of(std::move(changes));
}

// A node has as many CPUs as a job of its partition held on one, as a mean over the partitions' use.
Result<Inventory> unnamed_nodes_of(const SiteRecords& records, double count) {
    std::vector<double> node_cpus(records.partitions.size());
    for (const RecordedJob& job : records.jobs) {
        const double known = real(records.partitions[job.partition].shape.cpus_per_node).value_or(0);
        const double own = job.nodes > 0 ? double{job.held.cpus} / job.nodes : 0;
        node_cpus[job.partition] = std::max({node_cpus[job.partition], known, own});
    }
    if (share_of_time_of(records, [&](const RecordedJob& job) { return node_cpus[job.partition] == 0; }) > most_lacking)
        return fail("The records do not show how many CPUs a node has. Add the column NodeList to the dump.");
    double node_seconds = 0;
    double cpu_seconds = 0;
    double cpu_joules = 0;
    double gpu_seconds = 0;
    double gpu_joules = 0;
    for (const RecordedJob& job : records.jobs) {
        if (node_cpus[job.partition] == 0) continue;
        node_seconds += job.held.cpus / node_cpus[job.partition] * job.seconds();
        cpu_seconds += job.held.cpus * job.seconds();
        cpu_joules += job.held.cpus * job.seconds() * job.held.cpu_idle_watts;
        gpu_seconds += job.held.gpus * job.seconds();
        gpu_joules += job.held.gpus * job.seconds() * job.held.gpu_idle_watts;
    }
    const auto per = [](double amount, double each) { return static_cast<float>(each > 0 ? amount / each : 0); };
    const HeldHardware node{
        std::max(per(cpu_seconds, node_seconds), per(peak_held(records, &HeldHardware::cpus), count)),
        per(peak_held(records, &HeldHardware::gpus), count), per(cpu_joules, cpu_seconds),
        per(gpu_joules, gpu_seconds)};
    Inventory inventory;
    inventory.nodes.push_back({node, count});
    inventory.pools.emplace_back().shares_nodes =
        std::ranges::any_of(records.jobs, [&](const RecordedJob& job) { return job.held.cpus < node.cpus / 2; });
    return inventory;
}

// They are taken to be like the middle one of the named nodes.
void add_unused_nodes(Inventory& inventory, const SiteRecords& records, const ClusterFacts& cluster) {
    std::vector<InventoryNode> named = inventory.nodes;
    const auto middle = named.begin() + std::ssize(named) / 2;
    std::ranges::nth_element(named, middle, {}, [](const InventoryNode& node) { return node.hardware.idle_watts(); });
    for (const auto& [name, since] : cluster.metered_since) {
        const bool was_there =
            since < records.covered.back().to && cluster.end_of_ledger(name) > records.covered.front().from;
        if (was_there && !records.numbers.number_of(name))
            inventory.nodes.push_back({middle->hardware,
                                       1,
                                       {since, std::min(cluster.end_of_ledger(name), all_time.to)},
                                       since,
                                       middle->pool});
    }
    std::vector<std::pair<WallTime, double>> changes;
    for (const InventoryNode& node : inventory.nodes) {
        changes.emplace_back(node.present.from, 1);
        changes.emplace_back(node.present.to, -1);
        const bool is_part_time =
            node.present.from > records.covered.front().from || node.present.to < records.covered.back().to;
        if (is_part_time && node.present.from < node.metered_since) ++inventory.nodes_part_time;
    }
    const std::int64_t unused = cluster.nodes.value_or(0) - std::llround(peak_of(std::move(changes)));
    if (unused <= 0) return;
    inventory.nodes_never_used = unused;
    inventory.nodes.push_back({middle->hardware, static_cast<double>(unused), all_time, all_time.to, middle->pool});
}

void fill_pools(Inventory& inventory, const SiteRecords& records) {
    for (const InventoryNode& node : inventory.nodes) {
        InventoryPool& pool = inventory.pools[node.pool];
        pool.nodes += node.count;
        pool.cpus += node.count * node.hardware.cpus;
        pool.idle_watts += node.count * node.hardware.idle_watts();
    }
    InventoryPool& largest = *std::ranges::max_element(inventory.pools, {}, &InventoryPool::idle_watts);
    inventory.taken_watts.resize(records.jobs.size());
    for (const std::uint32_t place : records.by_start) {
        const RecordedJob& job = records.jobs[place];
        if (!inventory.has_names || job.ranges == 0) {
            inventory.taken_watts[place] = static_cast<float>(job.held.idle_watts());
            largest.jobs.push_back(place);
            continue;
        }
        double watts = 0;
        records.for_each_node(job, [&](std::uint32_t node) { watts += watts_taken_on(inventory.nodes[node], job); });
        inventory.taken_watts[place] = static_cast<float>(watts);
        inventory.pools[inventory.nodes[records.ranges[job.first_range].first].pool].jobs.push_back(place);
    }
}

// Other people's jobs, which a dump may lack, would look like idle nodes. A hub's ledger shows that it has them all.
Result<> check_completeness(const Inventory& inventory, const SiteRecords& records, const ClusterFacts& cluster) {
    constexpr double load_beyond_doubt = 0.5;
    constexpr double least_likely_load = 0.02;
    constexpr double least_share_of_ids = 0.25;
    if (!cluster.metered_since.empty()) return {};
    HourlySums all{records.covered};
    HourlySums held{records.covered};
    for (const InventoryNode& node : inventory.nodes) all.add(node.present, node.count * node.hardware.idle_watts());
    for (std::size_t i = 0; i < records.jobs.size(); ++i) held.add(records.jobs[i].run, inventory.taken_watts[i]);
    const double load = all.total() > 0 ? held.total() / all.total() : 1;
    if (load >= load_beyond_doubt) return {};
    if (records.is_of_one_user) {
        return fail(
            "The records have the jobs of only one user, so other users' jobs would count as idle time. Make the dump "
            "with sacct -a.");
    }
    if (cluster.nodes || (load >= least_likely_load && records.share_of_ids >= least_share_of_ids)) return {};
    return fail(fmt::format(
        "The records seem to lack jobs: they have {} of the job ids in their range, and fill {} of their nodes' time. "
        "Make the dump with sacct -a and no other filter. If it has all jobs of its nodes, give their number with "
        "--nodes N.",
        format_coverage(records.share_of_ids), format_coverage(load)));
}

Result<Inventory> nodes_of(const SiteRecords& records, const ClusterFacts& cluster) {
    const auto is_unnamed = [](const RecordedJob& job) { return job.ranges == 0; };
    if (records.numbers.count() > 0 && share_of_time_of(records, is_unnamed) <= most_lacking) {
        Inventory inventory = named_nodes_of(records, cluster);
        add_unused_nodes(inventory, records, cluster);
        return inventory;
    }
    if (cluster.nodes > 0 && cluster.metered_since.empty())
        return unnamed_nodes_of(records, real(cluster.nodes).value_or(0));
    return fail(std::string{"The records do not name the jobs' nodes. Add the column NodeList to the dump"} +
                (cluster.metered_since.empty() ? ", or give the number of nodes with --nodes N." : "."));
}

}  // namespace

double watts_taken_on(const InventoryNode& node, const RecordedJob& job) {
    const HeldHardware& all = node.hardware;
    const double cpus = job.has_all_cpus ? all.cpus : double{job.held.cpus} / job.nodes;
    const double gpus = job.has_all_gpus ? all.gpus : double{job.held.gpus} / job.nodes;
    return cpus * all.cpu_idle_watts + gpus * all.gpu_idle_watts;
}

Result<Inventory> take_inventory(const SiteRecords& records, const ClusterFacts& cluster) {
    if (std::max(records.numbers.count(), cluster.nodes.value_or(0)) > most_nodes_of_a_site)
        return fail(fmt::format("A cluster can have at most {}.", counted(most_nodes_of_a_site, "node")));
    if (records.jobs.empty()) return fail("No job ran, so the sizes of the nodes are unknown.");
    if (static_cast<double>(records.jobs_without_times) > most_lacking * static_cast<double>(records.jobs.size()))
        return fail("Many of the jobs have no times. Add the columns Start and End to the dump.");
    if (share_of_time_of(records, [](const RecordedJob& job) { return job.held.cpus == 0; }) > most_lacking)
        return fail("The records do not have the jobs' CPUs. Add the column AllocTRES to the dump.");
    auto inventory = nodes_of(records, cluster);
    if (!inventory) return inventory;
    fill_pools(*inventory, records);
    if (const auto complete = check_completeness(*inventory, records, cluster); !complete)
        return fail(complete.error());
    return inventory;
}

}  // namespace sjoule
