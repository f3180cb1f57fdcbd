#pragma once

#include <map>
#include <mutex>

#include "core/model/usage.hpp"

namespace sjoule {

// What the batches stored since the hub's start add up to, in joules. Any thread may use it.
class EnergyCounters {
public:
    struct NodeJoules {
        double jobs = 0;
        double idle = 0;
        double system = 0;
    };

    // A name, and the quality of what is counted under it.
    using Key = std::pair<std::string, Quality>;

    struct Totals {
        std::int64_t batches = 0;
        std::map<Key, NodeJoules> by_node;
        std::map<Key, double> by_account;
    };

    void add(const Batch& batch);
    [[nodiscard]] Totals totals() const;

private:
    mutable std::mutex mutex_;
    Totals totals_;
};

}  // namespace sjoule
