#pragma once

#include <set>

#include "core/model/hostlist.hpp"
#include "jobs/merge/merge.hpp"

namespace sjoule {

// Slurm's times are whole seconds, and a prolog starts a moment after its job.
constexpr Duration slurm_precision = 2s;

struct HostOrder {
    bool operator()(const std::string& a, const std::string& b) const { return host_order(a, b); }
};

// What one attempt holds on one node. An agent that was restarted leaves more than one part.
struct NodeShare {
    const Attempt* attempt = nullptr;
    std::string node;
    std::vector<const NodeUsage*> parts;
    Duration seen{};
    Duration suspended{};
    int cores = 0;
    int gpus = 0;
    std::set<const NodeUsage*> without_gpus;
    std::optional<Note> problem;
    bool given_back = false;  // The job shrank, and went on without this node.
    bool unlisted = false;    // Slurm's record is from after that, so its counts leave this node out.

    [[nodiscard]] bool saw_prolog() const;
};

std::vector<NodeShare> shares_of(const std::vector<Attempt>& attempts, const MergeContext& context);

// Whether the part's CPU time leaves out some of the job's processes.
bool lacks_cpu_time(const NodeUsage& part);

// Shards, or parts of MPS.
bool holds_parts_of_gpus(const Attempt& attempt);

// The most GPUs that the attempt held. It is unknown if that depends on a node whose agent did not see them.
// The shares are in the order of their attempts, as shares_of() gives them.
Count gpu_count_of(const Attempt& attempt, const std::vector<NodeShare>& shares);

}  // namespace sjoule
