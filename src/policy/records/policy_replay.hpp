#pragma once

#include "core/model/partition.hpp"
#include "core/model/time_zone.hpp"
#include "policy/decision/reports.hpp"
#include "store/database/store.hpp"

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

// One transaction. A long question takes many, so that the store's log can be emptied meanwhile.
using ReadStore = std::function<Result<>(const std::function<void(const StoreReader&)>&)>;

Result<ReplayReport> replay_history(const ReplayQuery& question, const ReadStore& read);

}  // namespace sjoule
