#pragma once

#include <map>

#include "measure/node/background_call.hpp"
#include "measure/node/slurm_node.hpp"

namespace sjoule {

using StepSockets = std::multimap<RawJobId, std::string>;

// The paths in the text of /proc/net/unix that are named like the sockets of that node's slurmstepds.
StepSockets step_sockets_in(std::string_view unix_sockets, const std::string& node);
// Anyone can make a socket with such a name, but slurmstepd's is root's. It may block on a path that a user chose.
bool has_socket_of(std::uint32_t uid, const StepSockets& sockets);

// Looks for use of the node that its ledger cannot see: jobs that began before the agent, and CUDA programs outside
// jobs. It opens NVML only for a moment, and only when such a program has had the driver open for a whole period.
// That program already stands in the way of a reset or an upgrade.
class UnmeteredUseWatch {
public:
    UnmeteredUseWatch(std::string sysroot, std::string node) : sysroot_{std::move(sysroot)}, node_{std::move(node)} {}

    const UnmeteredUse& look(const Sampler& sampler, const SlurmNode& node, Duration period, MonoTime now);
    [[nodiscard]] bool is_glancing() const { return glance_.is_running(); }

private:
    using Glances = std::map<std::string, GpuGlance>;

    void look_for_holders(const SlurmNode& node, Duration period, MonoTime now);

    std::string sysroot_;
    std::string node_;
    UnmeteredUse use_;
    bool has_unknown_job_ = false;
    BackgroundCall<bool> owner_check_;
    std::optional<MonoTime> searched_at_;
    std::optional<MonoTime> glanced_at_;  // Or when the present use of CUDA was first seen.
    bool is_glance_wanted_ = false;       // The one in progress is of that use.
    BackgroundCall<Glances> glance_;
};

}  // namespace sjoule
