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

// Series of one name, from two components of a job on the node, are added up.
NodeTable table_of(const std::vector<Series>& series);

}  // namespace sjoule
