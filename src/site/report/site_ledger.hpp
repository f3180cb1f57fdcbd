#pragma once

#include <functional>
#include <map>
#include <set>

#include "jobs/totals/period.hpp"

namespace sjoule {

// The ledger of all nodes together, for a quarter hour or a part of one.
struct LedgerTotal {
    TimeSpan span;
    double jobs_joules = 0;
    double idle_joules = 0;
    double system_joules = 0;
    double estimated_joules = 0;   // The part of those that a model supplied.
    double components_joules = 0;  // Of the nodes that had no meter for the whole node.
    double covered_seconds = 0;
};

using NodeSpans = std::map<std::string, TimeSpan>;

// What a hub's agents have measured. It is empty for a dump.
struct SiteLedger {
    std::optional<TimeSpan> extent;
    NodeSpans expected;             // When each node's agent should have sent readings, had the node never been off.
    std::set<std::string> retired;  // No readings are expected of these now.
    std::function<std::vector<LedgerTotal>(const TimeSpan&)> totals;
    std::function<std::map<std::string, Duration>(const TimeSpan&)> time_off;
};

}  // namespace sjoule
