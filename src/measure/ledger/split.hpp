#pragma once

#include <map>
#include <vector>

#include "measure/ledger/meter_tree.hpp"

// The rules by which one interval's energy is divided. docs/ledger.md explains them.
namespace sjoule {

struct Holding {
    std::vector<double> cores_by_socket;
    std::map<std::size_t, double> gpus;  // By meter: the fraction of that GPU.
    // `sjoule run` reserves nothing, so its cores are those that it keeps busy, and at least one.
    bool reserved = true;
    // GPUs that it has beside those above: with no meter but the node's, or with meters that cannot be matched to them.
    int unmetered_gpus = 0;
    bool has_unmatched_gpus = false;
    // By meter: the share of that GPU's multiprocessors that the job keeps busy, where the driver tells.
    std::map<std::size_t, double> gpu_activity{};

    // Slurm tells a node which cores are a job's only with its first step there.
    [[nodiscard]] bool cores_unknown() const { return reserved && cores_by_socket.empty(); }
    [[nodiscard]] bool may_hold_gpu(std::size_t meter) const { return has_unmatched_gpus || gpus.contains(meter); }
};

struct Claim {
    const Holding* holding = nullptr;
    Duration cpu_time{};
    bool suspended = false;  // Slurm then gives its cores to others, but not its GPUs.
};

struct Interval {
    Duration length{};
    Duration node_cpu_time{};
    std::vector<PartEnergy> parts;  // By meter.
    std::vector<Claim> claims;
};

struct Charge {
    bool involved = false;  // Whether the claim has a stake in this part.
    Quality quality = Quality::apportioned;
    Microjoules held;
    Microjoules used;
};

struct Split {
    std::vector<std::vector<Charge>> charges;  // By claim, then by meter.
    Microjoules idle;
    Microjoules system;
};

// Every microjoule of every part goes to a claim, to idle or to system.
Split split_interval(const MeterTree& tree, const Topology& topology, const Interval& interval);

// Shares in proportion to the weights, adding up exactly. All are zero if the weights are.
std::vector<Microjoules> apportion(Microjoules total, const std::vector<double>& weights);

}  // namespace sjoule
