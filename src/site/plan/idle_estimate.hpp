#pragma once

#include <map>

#include "jobs/merge/job_source.hpp"
#include "jobs/totals/period.hpp"

namespace sjoule {

// What is known of the cluster beyond its jobs.
struct ClusterFacts {
    Count nodes;  // As the user gave it. Otherwise the cluster is the nodes that its jobs name.
    // When each node's ledger begins. From then on, nothing is estimated for that node.
    std::map<std::string, WallTime, std::less<>> metered_since{};
    // When the ledger ended, for each node whose agent has been silent for over a week.
    std::map<std::string, WallTime, std::less<>> metered_until{};

    [[nodiscard]] WallTime end_of_ledger(std::string_view node) const {
        const auto found = metered_until.find(node);
        return found != metered_until.end() ? found->second : WallTime::max();
    }
};

struct IdleHour {
    WallTime from;
    WallTime to;
    double joules = 0;
};

// The energy of the hardware that no job held, where no agent measured it.
struct IdleEstimate {
    std::vector<IdleHour> hours;  // In order. They are empty if nothing needs an estimate, or if none can be made.
    std::string basis;            // Whole sentences on what the estimate assumes, or on why none can be made.
    bool is_unknown = false;      // Some nodes have no ledger, and no estimate can be made for them.
};

// It covers only the part of `period` that the source has records of.
IdleEstimate estimate_idle(const JobSource& source, const TimeSpan& period, const ClusterFacts& cluster);

}  // namespace sjoule
