#include "output/text/node_findings_text.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

#include "core/model/text.hpp"

namespace sjoule {

Table with_findings(Table ledger, const NodeFindings& findings) {
    struct Sum {
        std::string ids;
        std::string text;
        Real watts;
        Real joules;
    };
    std::map<std::string, Sum> by_node;
    for (const NodeFinding& finding : findings) {
        Sum& sum = by_node[finding.node];
        add_sentence(sum.ids, name_of(finding.id));
        add_sentence(sum.text, finding.text);
        add_known(sum.watts, finding.watts);
        add_known(sum.joules, finding.joules);
    }
    const auto whole = [](Real value) { return value ? Count{std::llround(*value)} : Count{}; };
    for (auto& row : ledger.rows) {
        const Sum& sum = by_node[text_in(ledger, row, "node")];
        for (Cell& cell : cells_of(sum.ids, whole(sum.watts), whole(sum.joules), sum.text))
            row.push_back(std::move(cell));
    }
    ledger.columns.insert(ledger.columns.end(), {"findings", "findings_watts", "findings_joules", "findings_text"});
    return ledger;
}

std::string render_node_findings(const NodeFindings& findings, TextStyle style) {
    if (findings.empty()) return "";
    constexpr std::size_t indent = 15;
    TextPage page{style};
    page.heading({"Findings now"});
    std::set<NodeFault> faults;
    for (const NodeFinding& finding : findings) {
        std::string text = finding.node == "all" ? finding.text : fmt::format("{}: {}", finding.node, finding.text);
        add_sentence(text, describe_cost(finding));
        page.row(name_of(finding.id), printable(text), indent);
        if (finding.node != "all") faults.insert(finding.id);
    }
    page.new_section();
    if (!faults.empty()) page.heading({"Remedies"});
    for (const NodeFault fault : faults) page.row(name_of(fault), std::string{remedy_for(fault)}, indent);
    return "\n" + page.text();
}

}  // namespace sjoule
