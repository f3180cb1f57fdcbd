#pragma once

#include "health/node_finding.hpp"
#include "output/text/prometheus.hpp"

namespace sjoule {

void add_node_findings(Exposition& out, const NodeFindings& findings);

}  // namespace sjoule
