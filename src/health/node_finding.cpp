#include "health/node_finding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/model/energy.hpp"
#include "core/model/quantities.hpp"
#include "core/model/text.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_sentences = 3;
constexpr std::size_t most_nodes_in_doctor = 20;
constexpr const char* node_health_check = "node health";

struct FaultWords {
    std::string_view summary;
    std::string_view remedy;
};

constexpr std::array<FaultWords, node_fault_names.size()> fault_words{{
    {"load on hardware that no job holds",
     "Look for processes outside jobs on that node with top and nvidia-smi, and end them. Reset a GPU that is busy "
     "with no process."},
    {"an unusual idle power",
     "Check that node's fans, its CPU governor, its GPUs' clocks and its BIOS settings. If the new power is right, "
     "set power.node_idle_watts (or the CPU's, DRAM's or GPU's) to it on that node, and restart sjouled."},
    {"a GPU that runs hotter than its peers", "Check that GPU's fans, heat sink and flow of air or coolant."},
    {"a GPU that runs slower than its peers",
     "Run nvidia-smi -q -d PERFORMANCE,CLOCK,POWER or amd-smi metric on that node. Look for throttling, or for a clock "
     "or power limit that was left low."},
    {"CPUs that run hotter than those of other nodes",
     "Check that node's fans, heat sinks and flow of air or coolant."},
    {"CPUs that run slower than those of other nodes",
     "Compare that node's cpufreq settings, power limits and BIOS settings with those of a like node. Look in its "
     "BMC's log for a failed power supply or for throttling."},
    {"a failed meter", "Run sjoule doctor as root on that node, and check that meter's driver or BMC."},
    {"an agent that sends nothing",
     "Check that the node is up, and run sjoule doctor on it. A retired node is forgotten after 7 days."},
}};

}  // namespace

std::string_view summary_of(NodeFault fault) { return fault_words.at(index_of(fault)).summary; }

std::string_view remedy_for(NodeFault fault) { return fault_words.at(index_of(fault)).remedy; }

std::string describe_cost(const NodeFinding& finding) {
    if (!finding.joules) return "";
    const std::string energy = energy_unit(*finding.joules)(*finding.joules);
    if (!finding.watts) return fmt::format("It has cost {} so far.", energy);
    return fmt::format("It costs {:.0f} W, and {} so far.", *finding.watts, energy);
}

std::string gpu_label(const std::string& uuid) { return uuid.starts_with("GPU") ? uuid : "GPU " + uuid; }

std::string first_sentences(const std::vector<std::string>& sentences) {
    std::string text;
    for (std::size_t i = 0; i < std::min(sentences.size(), most_sentences); ++i) add_sentence(text, sentences[i]);
    if (sentences.size() > most_sentences)
        add_sentence(text, fmt::format("The same holds for {} more.", sentences.size() - most_sentences));
    return text;
}

NodeFindings count_by_fault(const NodeFindings& findings) {
    struct Count {
        std::int64_t nodes = 0;
        WallTime since = WallTime::max();
    };
    std::map<NodeFault, Count> counts;
    for (const NodeFinding& finding : findings) {
        Count& count = counts[finding.id];
        ++count.nodes;
        count.since = std::min(count.since, finding.since);
    }
    NodeFindings all;
    all.reserve(counts.size());
    for (const auto& [fault, count] : counts) {
        const std::string text = fmt::format("{} {} {}.", counted(count.nodes, "node"),
                                             count.nodes == 1 ? "has" : "have", summary_of(fault));
        all.push_back({"all", fault, text, count.since, {}, {}});
    }
    return all;
}

Finding doctors_finding(const NodeFinding& finding) {
    std::string detail = finding.node + ": " + finding.text;
    add_sentence(detail, describe_cost(finding));
    return Finding::problem(std::string{name_of(finding.id)}, detail, std::string{remedy_for(finding.id)});
}

Findings doctors_findings(NodeFindings findings, bool is_admin) {
    if (findings.empty()) return {Finding::ok(node_health_check, "the hub knows of no sick node")};
    Findings lines;
    if (!is_admin) {
        for (const NodeFinding& count : count_by_fault(findings))
            lines.push_back(Finding::note(node_health_check, count.text + " An admin can see which."));
        return lines;
    }
    std::ranges::stable_sort(findings, std::greater{}, [](const NodeFinding& each) { return each.watts.value_or(0); });
    for (std::size_t i = 0; i < std::min(findings.size(), most_nodes_in_doctor); ++i)
        lines.push_back(doctors_finding(findings[i]));
    if (findings.size() > most_nodes_in_doctor) {
        lines.push_back(Finding::problem(
            std::string{name_of(findings[most_nodes_in_doctor].id)},
            fmt::format("and {} more findings, of this or other kinds", findings.size() - most_nodes_in_doctor),
            "Run sjoule nodes to see them all."));
    }
    return lines;
}

bool is_same_node_fault(const Finding& a, const Finding& b) {
    const auto node_in = [](const Finding& line) { return line.detail.substr(0, line.detail.find(':')); };
    return a.check == b.check && named<NodeFault>(node_fault_names, a.check) && node_in(a) == node_in(b);
}

}  // namespace sjoule
