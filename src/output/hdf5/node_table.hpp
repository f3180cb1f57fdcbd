#pragma once

#include <map>

#include "core/model/series.hpp"

namespace sjoule {

// One node's series on one time axis, with amounts as rates. NaN is unknown.
struct NodeTable {
    std::vector<double> end_unix_seconds;
    std::vector<double> seconds;
    std::vector<double> watts;  // Of all its parts.
    std::map<std::pair<Metric, std::string>, std::vector<double>> columns;
};

// Two components of a job on one node give series of the same name. Their own use is added up. Of what both observe,
// such as the node's traffic, the higher value is kept.
NodeTable table_of(const std::vector<Series>& series);

}  // namespace sjoule
