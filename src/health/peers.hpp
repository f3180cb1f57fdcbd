#pragma once

#include <map>
#include <span>

#include "health/health_messages.hpp"
#include "health/persistence.hpp"

namespace sjoule {

// Finds GPUs and nodes that run hotter or slower than the others in the same job at the same time.
// It keeps the samples of the periods that are still open, and a record only of the devices under suspicion.
class PeerComparison {
public:
    explicit PeerComparison(HealthTiming timing) : timing_{timing} {}

    // A sample of a period that has been judged, or that has not begun, is passed over.
    void add(const std::string& node, PeerSample sample, WallTime now);
    // Judges the periods that had ended by then.
    void judge_until(WallTime time);

    [[nodiscard]] NodeFindings findings_of(const std::string& node) const;

private:
    struct Peer {
        std::string node;
        PeerSample sample;
    };

    struct Suspicion {
        Persistence persistence;
        WallTime since;
        WallTime seen_at;
        RawJobId first_job = 0;
        bool is_confirmed = false;  // By a second job, or by a gap that no uneven job explains.
        std::string text;
    };

    struct Evidence;
    using Group = std::pair<RawJobId, std::string>;    // A job and a kind of hardware.
    using Device = std::pair<NodeFault, std::string>;  // With a GPU's UUID.

    void judge_group(std::span<const Peer> peers);
    void note(const Peer& peer, NodeFault fault, const Evidence& evidence);

    HealthTiming timing_;
    std::map<WallTime, std::map<Group, std::vector<Peer>>> open_periods_;
    WallTime judged_until_;
    std::map<std::string, std::map<Device, Suspicion>> by_node_;
};

}  // namespace sjoule
