#pragma once

#include "core/model/result.hpp"
#include "health/node_finding.hpp"
#include "output/text/table.hpp"

namespace sjoule {

// The rows of ledger_table(), and the findings of the nodes that have a row.
struct NodeRows {
    Table ledger;
    NodeFindings findings;
};

// Each row has the list `findings`.
std::string render_json(const NodeRows& rows);
Result<NodeRows> parse_nodes_json(std::string_view text);

}  // namespace sjoule
