#pragma once

#include "core/model/checkpoint.hpp"
#include "core/system/log.hpp"
#include "measure/node/slurm_node.hpp"
#include "settings/settings.hpp"

namespace sjoule {

// The checkpoint and the hooks' notes in agent.run_dir, by which an agent takes over from the one before.
class Handover {
public:
    // Reads what was left.
    explicit Handover(const AgentSettings& settings);

    // None if the node has been booted or renamed since.
    [[nodiscard]] const Checkpoint* resumable() const;
    // The batch that the last agent may not have spooled.
    [[nodiscard]] std::optional<std::string> last_batch() const;
    // Ask once the hooks' socket listens, when the plugin has stopped noting.
    [[nodiscard]] MissedEvents missed_events() const;

    // Replaces all that was left.
    void keep(std::string batch, SavedLedger ledger, const SlurmNode& node);

private:
    const AgentSettings& settings_;
    std::string path_;
    std::string boot_id_;
    std::optional<Checkpoint> left_;
    FaultLog fault_;
};

}  // namespace sjoule
