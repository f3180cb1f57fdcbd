#include "site/plan/named_nodes.hpp"

#include <algorithm>
#include <numeric>
#include <queue>

namespace sjoule {
namespace {

// With fewer jobs, a node may never have been filled.
constexpr std::int64_t jobs_that_show_a_size = 100;
// A node that was in steady use for this long, and unused for this long at an end of the records, was not there.
constexpr std::chrono::days least_absence{7};
constexpr int absence_in_longest_pauses = 3;

struct NodeHistory {
    HeldHardware most;  // That one job held, or that its partition is known to have.
    float cpus_now = 0;
    float gpus_now = 0;
    float peak_cpus = 0;  // Of its jobs together.
    float peak_gpus = 0;
    bool is_size_set = false;
    bool was_shared = false;
    std::int64_t jobs = 0;
    TimeSpan used;
    WallTime::duration longest_pause{};
    std::uint32_t family = 0;
    std::uint32_t partition = 0;
};

// Partitions that have a node in common.
class PartitionGroups {
public:
    explicit PartitionGroups(std::size_t count) : leaders_(count) { std::iota(leaders_.begin(), leaders_.end(), 0U); }

    std::uint32_t of(std::uint32_t partition) {
        while (leaders_[partition] != partition) partition = leaders_[partition] = leaders_[leaders_[partition]];
        return partition;
    }
    void join(std::uint32_t a, std::uint32_t b) { leaders_[of(a)] = of(b); }

private:
    std::vector<std::uint32_t> leaders_;
};

void add_size(NodeHistory& node, const RecordedJob& job, const RecordedPartition& partition) {
    HeldHardware& most = node.most;
    const auto nodes = static_cast<float>(job.nodes);
    const auto known = [](Count each) { return static_cast<float>(each.value_or(0)); };
    // A job's CPUs can lie unevenly on its nodes, so a fraction shows nothing.
    most.cpus = std::max({most.cpus, std::floor(job.held.cpus / nodes), known(partition.shape.cpus_per_node)});
    most.gpus = std::max(most.gpus, job.held.gpus / nodes);
    // GPUs that Slurm does not account for may be at work.
    if (job.lists_gpus) most.gpus = std::max(most.gpus, known(partition.shape.gpus_per_node));
    // Only some jobs show that the CPUs are hardware threads.
    if (node.jobs == 0 || job.held.cpu_idle_watts < most.cpu_idle_watts) most.cpu_idle_watts = job.held.cpu_idle_watts;
    if (job.held.gpus > 0) most.gpu_idle_watts = job.held.gpu_idle_watts;
    node.is_size_set = node.is_size_set || partition.is_size_set;
}

void add_use(NodeHistory& node, const RecordedJob& job) {
    if (node.jobs++ == 0) {
        node.used = job.run;
        node.partition = job.partition;
        return;
    }
    node.was_shared = node.was_shared || job.run.from + 1min < node.used.to;
    node.longest_pause = std::max(node.longest_pause, job.run.from - node.used.to);
    node.used.to = std::max(node.used.to, job.run.to);
}

std::vector<NodeHistory> histories_in(const SiteRecords& records, PartitionGroups& groups) {
    std::vector<NodeHistory> nodes(static_cast<std::size_t>(records.numbers.count()));
    for (const NodeRange& range : records.ranges) {
        for (NodeHistory& node : std::span{nodes}.subspan(range.first, range.count)) node.family = range.family;
    }
    const auto hold = [&](const RecordedJob& job, float sign) {
        NodeHistory& node = nodes[records.ranges[job.first_range].first];
        node.peak_cpus = std::max(node.peak_cpus, node.cpus_now += sign * std::round(job.held.cpus));
        // In 1,024ths, the sums are exact.
        node.peak_gpus = std::max(node.peak_gpus, node.gpus_now += sign * std::floor(job.held.gpus * 1024) / 1024);
    };
    using End = std::pair<WallTime, std::uint32_t>;
    std::priority_queue<End, std::vector<End>, std::greater<>> running;
    for (const std::uint32_t place : records.by_start) {
        const RecordedJob& job = records.jobs[place];
        records.for_each_node(job, [&](std::uint32_t number) {
            NodeHistory& node = nodes[number];
            add_size(node, job, records.partitions[job.partition]);
            add_use(node, job);
            if (node.partition != job.partition) groups.join(node.partition, job.partition);
        });
        if (job.ranges == 0 || job.nodes != 1 || !job.is_steady) continue;
        for (; !running.empty() && running.top().first <= job.run.from; running.pop())
            hold(records.jobs[running.top().second], -1);
        hold(job, 1);
        running.emplace(job.run.to, place);
    }
    return nodes;
}

// The settings win over the jobs' sum, which is too high where Slurm gives one CPU to several jobs.
HeldHardware size_shown_by(const NodeHistory& node) {
    HeldHardware size = node.most;
    if (!node.is_size_set) size.cpus = std::max(size.cpus, node.peak_cpus);
    size.gpus = std::ceil(std::max(size.gpus, node.peak_gpus));
    return size;
}

TimeSpan presence_of(const NodeHistory& node, const CoveredTime& reach) {
    if (reach.empty() || node.used.to - node.used.from < least_absence) return all_time;
    const auto least = std::max<WallTime::duration>(least_absence, absence_in_longest_pauses * node.longest_pause);
    return {node.used.from - reach.front().from > least ? node.used.from : all_time.from,
            reach.back().to - node.used.to > least ? node.used.to : all_time.to};
}

// A node with few jobs is taken to be as large as the middle one of those with its partitions and a name like its own.
void complete_sizes(std::vector<InventoryNode>& nodes, const std::vector<NodeHistory>& histories,
                    PartitionGroups& groups) {
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<std::size_t>> alike;
    for (std::size_t i = 0; i < nodes.size(); ++i)
        alike[{histories[i].family, groups.of(histories[i].partition)}].push_back(i);
    for (auto& [kind, members] : alike) {
        const auto middle = members.begin() + std::ssize(members) / 2;
        std::ranges::nth_element(members, middle, {}, [&](std::size_t i) { return nodes[i].hardware.idle_watts(); });
        const HeldHardware usual = nodes[*middle].hardware;
        for (const std::size_t i : members) {
            HeldHardware& own = nodes[i].hardware;
            if (own.gpu_idle_watts == 0) own.gpu_idle_watts = usual.gpu_idle_watts;
            if (histories[i].jobs < jobs_that_show_a_size && own.cpus <= usual.cpus && own.gpus <= usual.gpus)
                own = usual;
        }
    }
}

}  // namespace

Inventory named_nodes_of(const SiteRecords& records, const ClusterFacts& cluster) {
    PartitionGroups groups{records.partitions.size()};
    const std::vector<NodeHistory> histories = histories_in(records, groups);
    Inventory inventory;
    inventory.has_names = true;
    std::vector<InventoryNode>& nodes = inventory.nodes;
    nodes.reserve(histories.size());
    for (const NodeHistory& history : histories)
        nodes.push_back({.hardware = size_shown_by(history), .present = presence_of(history, records.reach)});
    complete_sizes(nodes, histories, groups);

    for (const auto& [name, since] : cluster.metered_since) {
        const auto number = records.numbers.number_of(name);
        if (!number) continue;
        InventoryNode& node = nodes[*number];
        node.metered_since = since;
        // Its ledger shows that it is there. If that begins before its first job, the node came with its agent.
        const bool is_new = histories[*number].used.from + 1min >= since;
        const WallTime last_sign = std::max(cluster.end_of_ledger(name), histories[*number].used.to);
        node.present = {is_new ? since : node.present.from, std::min(last_sign, all_time.to)};
    }
    std::map<std::pair<std::uint32_t, bool>, std::uint32_t> pools;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        const std::pair kind{groups.of(histories[i].partition), nodes[i].hardware.gpus > 0};
        nodes[i].pool = pools.try_emplace(kind, static_cast<std::uint32_t>(pools.size())).first->second;
        inventory.pools.resize(pools.size());
        if (histories[i].was_shared) inventory.pools[nodes[i].pool].shares_nodes = true;
    }
    return inventory;
}

}  // namespace sjoule
