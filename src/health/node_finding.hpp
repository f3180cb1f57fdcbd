#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/finding.hpp"
#include "core/model/units.hpp"

// What can be wrong with a node. docs/health.md has the rules.
namespace sjoule {

// The numbers are sent, and the names are published.
enum class NodeFault : std::uint8_t {
    unheld_load = 0,
    idle_power = 1,
    hot_gpu = 2,
    slow_gpu = 3,
    hot_node = 4,
    slow_node = 5,
    failed_meter = 6,
    silent = 7
};

constexpr std::array<std::string_view, 8> node_fault_names{"unheld-load", "idle-power", "hot-gpu",      "slow-gpu",
                                                           "hot-node",    "slow-node",  "failed-meter", "silent"};
constexpr const auto& names_of(NodeFault) { return node_fault_names; }

// A fault that has lasted for health.window. A node has at most one of each id. It never names a job or a user.
struct NodeFinding {
    std::string node;
    NodeFault id = NodeFault::unheld_load;
    std::string text;
    WallTime since;
    std::optional<double> watts;   // The excess power when it was last seen.
    std::optional<double> joules;  // The excess energy in the time for which it was seen.

    bool operator==(const NodeFinding&) const = default;
};

using NodeFindings = std::vector<NodeFinding>;

// It follows "has" or "have": "load on hardware that no job holds".
std::string_view summary_of(NodeFault fault);
std::string_view remedy_for(NodeFault fault);
// "It costs 290 W, and 1.20 kWh so far." It is empty if that is unknown.
std::string describe_cost(const NodeFinding& finding);
// NVIDIA's UUIDs already begin with "GPU".
std::string gpu_label(const std::string& uuid);
// The first three sentences, and the number of the others.
std::string first_sentences(const std::vector<std::string>& sentences);

// For those who may not see single nodes: one for each id, which tells only how many nodes have it.
NodeFindings count_by_fault(const NodeFindings& findings);

// As a problem of `sjoule doctor`. Its check is the id, and its detail begins with the node's name and a colon.
Finding doctors_finding(const NodeFinding& finding);
// The hub's lines in `sjoule doctor`. Only an admin is told of single nodes.
Findings doctors_findings(NodeFindings findings, bool is_admin);
// Whether both lines tell of the same fault of the same node.
bool is_same_node_fault(const Finding& a, const Finding& b);

}  // namespace sjoule
