#pragma once

#include "core/model/partition.hpp"
#include "core/model/time_zone.hpp"
#include "policy/decision/reports.hpp"
#include "policy/records/past_series.hpp"

namespace sjoule {

struct ReplayQuery {
    Policy policy;
    std::vector<double> thresholds;  // Each in turn, in place of that of the policy's only rule.
    WallTime since;
    WallTime until;
    std::chrono::seconds tick{};
    Partitions partitions;
    TimeZone zone;
};

Result<ReplayReport> replay_history(
    const ReplayQuery& question, const ReadStore& read, const TellShare& tell_share = [](double) {});

}  // namespace sjoule
