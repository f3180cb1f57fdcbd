#pragma once

#include "health/node_finding.hpp"
#include "output/html/portal_page.hpp"

namespace sjoule {

struct NodesView {
    NodeFindings findings;
    std::size_t nodes = 0;  // All that the hub expects to hear from, or knows to be powered down.
    std::chrono::seconds window{};
    std::size_t page = 1;
};

std::string nodes_page(const Visit& visit, NodesView view);

}  // namespace sjoule
