#pragma once

#include <functional>

#include "core/model/finding.hpp"
#include "core/model/result.hpp"
#include "settings/settings.hpp"

namespace sjoule {

// What each daemon says of itself. They are called on another thread.
struct AskHealth {
    std::function<Result<Findings>()> of_hub;
    std::function<Result<Findings>()> of_agent;
};

// Every check that applies to this host: its meters, Slurm, the plugin, MUNGE, the hub and the agent.
Findings examine_installation(const Settings& settings, const AskHealth& ask);

}  // namespace sjoule
