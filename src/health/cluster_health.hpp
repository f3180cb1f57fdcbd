#pragma once

#include <mutex>

#include "health/like_nodes.hpp"
#include "health/peers.hpp"

namespace sjoule {

// What the hub knows of its nodes' health. It is all in memory, and it has no thread: work that has become due is done
// by the next call. Any thread may call it.
class ClusterHealth {
public:
    ClusterHealth(HealthTiming timing, WallTime now);

    HealthVerdict take(const std::string& node, HealthReport report, WallTime now);
    // The node's own clock may be wrong, so the hub's tells when it was last heard from.
    void note_contact(const std::string& node, WallTime now);

    // `last_signs` has each node that should be there, with the last time at which it had readings or was powered down.
    // The findings are in the order of the nodes' names.
    NodeFindings findings(const std::map<std::string, WallTime>& last_signs, WallTime now);

private:
    struct Node {
        WallTime heard_at;
        WallTime reported_at;
        NodeFindings own;
        std::vector<IdleReading> idle;
    };

    void catch_up(WallTime now);
    [[nodiscard]] std::optional<NodeFinding> silence_of(const std::string& node, WallTime last_sign,
                                                        WallTime now) const;

    HealthTiming timing_;
    WallTime started_;
    std::mutex mutex_;
    std::map<std::string, Node> nodes_;
    PeerComparison peers_;
    std::map<std::string, LikeIdle> like_;
    WallTime polled_period_;
};

}  // namespace sjoule
