#pragma once

#include "site/plan/site_records.hpp"

// The nodes of a cluster, as far as its jobs show them.
namespace sjoule {

constexpr TimeSpan all_time{WallTime::min(), WallTime::max()};

struct InventoryNode {
    HeldHardware hardware;
    double count = 1;  // Nodes that no job names share one entry.
    TimeSpan present = all_time;
    WallTime metered_since = WallTime::max();
    std::uint32_t pool = 0;
};

// Nodes that can take each other's jobs: their partitions overlap, and all or none of them have GPUs.
struct InventoryPool {
    double nodes = 0;
    double cpus = 0;
    double idle_watts = 0;
    bool shares_nodes = false;        // Some node ran two jobs at once.
    std::vector<std::uint32_t> jobs;  // Their places in the records, in the order of their starts.
};

struct Inventory {
    std::vector<InventoryNode> nodes;  // The named ones come first, by their numbers.
    std::vector<InventoryPool> pools;
    bool has_names = false;             // If not, it is one entry with as many nodes as the user gave.
    std::int64_t nodes_part_time = 0;   // They were added or retired.
    std::int64_t nodes_never_used = 0;  // The user counts them, and no job names them.
    // The idle power of what each job kept from others, by the job's place. It includes the rest of a node whose whole
    // energy is the job's.
    std::vector<float> taken_watts;
};

// An error has whole sentences on why the nodes are unknown, and on what to give. The records must cover some time.
Result<Inventory> take_inventory(const SiteRecords& records, const ClusterFacts& cluster);

// The idle power of the job's part of one of its nodes.
double watts_taken_on(const InventoryNode& node, const RecordedJob& job);

}  // namespace sjoule
