#include "api/json/nodes_json.hpp"

#include <map>

#include "api/json/json_tree.hpp"

namespace sjoule {
namespace {

json::Json tree_of_finding(const NodeFinding& finding) {
    const auto whole = [](Real value) { return json::to_tree(value ? Count{std::llround(*value)} : Count{}); };
    return {{"id", json::to_tree(finding.id)},       {"text", finding.text},
            {"since", json::to_tree(finding.since)}, {"watts", whole(finding.watts)},
            {"joules", whole(finding.joules)},       {"remedy", std::string{remedy_for(finding.id)}}};
}

NodeFinding finding_in_tree(const json::Json& tree, const std::string& node) {
    NodeFinding finding;
    finding.node = node;
    json::from_tree(tree.at("id"), finding.id);
    json::from_tree(tree.at("text"), finding.text);
    json::from_tree(tree.at("since"), finding.since);
    json::from_tree(tree.at("watts"), finding.watts);
    json::from_tree(tree.at("joules"), finding.joules);
    return finding;
}

}  // namespace

std::string render_json(const NodeRows& rows) {
    std::multimap<std::string, const NodeFinding*> by_node;
    for (const NodeFinding& finding : rows.findings) by_node.emplace(finding.node, &finding);
    std::string text = "[";
    const char* separator = "\n";
    for (const auto& row : rows.ledger.rows) {
        json::Json object = json::Json::object();
        for (std::size_t i = 0; i < row.size(); ++i)
            object[rows.ledger.columns[i]] = std::visit([](const auto& value) { return json::to_tree(value); }, row[i]);
        json::Json& findings = object["findings"] = json::Json::array();
        for (auto [each, end] = by_node.equal_range(text_in(rows.ledger, row, "node")); each != end; ++each)
            findings.push_back(tree_of_finding(*each->second));
        (text += std::exchange(separator, ",\n")) += json::dump(object, -1);
    }
    return text + "\n]\n";
}

Result<NodeRows> parse_nodes_json(std::string_view text) {
    return json::parse<NodeRows>(text, [](const json::Json& tree) {
        NodeRows rows;
        for (const json::Json& object : tree.get_ref<const json::Json::array_t&>()) {
            for (const auto& item : object.items()) {
                if (rows.ledger.rows.empty() && item.key() != "findings") rows.ledger.columns.push_back(item.key());
            }
            auto& row = rows.ledger.rows.emplace_back();
            for (const auto& column : rows.ledger.columns) row.push_back(json::to_cell(object.at(column)));
            for (const json::Json& finding : object.value("findings", json::Json::array()))
                rows.findings.push_back(finding_in_tree(finding, object.at("node").get<std::string>()));
        }
        if (rows.ledger.rows.empty()) rows.ledger = ledger_table({}, {});
        return rows;
    });
}

}  // namespace sjoule
