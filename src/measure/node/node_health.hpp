#pragma once

#include "measure/node/peer_sampler.hpp"
#include "measure/node/unmetered_use.hpp"

namespace sjoule {

// The agent's part in finding sick nodes. It only reports.
class NodeHealth {
public:
    NodeHealth(Sampler& sampler, const SlurmNode& node, const Settings& settings);

    // After the ledger has settled. It does nothing until the ledger has moved on by about a second.
    void attend(MonoTime now);

    [[nodiscard]] bool is_glancing() const { return unmetered_.is_glancing(); }

    // For the hub: once in each period, and when a finding comes or goes.
    std::optional<HealthReport> take_report();
    void note_new_connection() { reported_.reset(); }
    void take_verdict(const HealthVerdict& verdict);

    // The lines of `sjoule doctor`. The figures may be of others' jobs, so only root gets them.
    [[nodiscard]] Findings for_doctor(bool is_root) const;

private:
    struct MeterFault {
        Persistence persistence;
        std::string text;
    };

    void tell_ledger(MonoTime now);
    void judge_meters(Duration length);
    [[nodiscard]] NodeFindings own_findings() const;

    Sampler& sampler_;
    const SlurmNode& node_;
    std::string name_;
    HealthTiming timing_;
    UnmeteredUseWatch unmetered_;
    PeerSampler peers_;
    std::map<std::string, LikeIdle> like_;
    std::map<std::string, MeterFault> meter_faults_;
    NodeFindings hubs_findings_;
    MonoTime attended_until_;
    std::optional<std::pair<WallTime, std::vector<NodeFault>>> reported_;
};

}  // namespace sjoule
