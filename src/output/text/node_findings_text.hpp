#pragma once

#include "health/node_finding.hpp"
#include "output/text/table.hpp"
#include "output/text/text_page.hpp"

namespace sjoule {

// Adds columns for each node's findings to the rows of ledger_table().
Table with_findings(Table ledger, const NodeFindings& findings);

// What follows the ledger. It is empty if there are no findings.
std::string render_node_findings(const NodeFindings& findings, TextStyle style);

}  // namespace sjoule
