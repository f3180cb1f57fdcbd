#pragma once

#include <functional>
#include <optional>

#include "core/model/finding.hpp"
#include "core/model/result.hpp"
#include "measure/sensors/meter.hpp"
#include "settings/settings.hpp"
#include "slurm/conf/show_config.hpp"

// The checks of `sjoule doctor`.
namespace sjoule {

// What each meter reads over a second, and why each other source gave none. It waits only so long for any.
Findings check_meters(const Discovery& found, bool as_root);

struct PluginSetting {
    std::string plugstack_conf;
    std::string plugin_dirs;    // Slurm's PluginDir, where a name without a folder is looked for.
    std::string slurm_version;  // "22.05.8"
    std::string run_dir;        // The agent's.
};

// Whether the plugin is listed, once and as optional, with good arguments, and was built for this Slurm.
Findings check_plugin(const PluginSetting& setting);

// The settings that limit sjoule's figures, or that make its hooks a risk.
Findings check_slurm_settings(const SlurmConfig& config, bool cgroup_v2);

struct HubLogin {
    std::string name;
    std::optional<std::string> admin_level;  // Empty if it could not be asked; "" if slurmdbd has no such user.
};

Finding check_hub_rights(const SlurmConfig& controller, const SlurmConfig& accounting, const HubLogin& hub);

// For a site that has a source of intensities.
Finding check_carbon_delay(const SlurmConfig& controller, const HubLogin& hub);

// What each daemon says of itself. They are called on another thread.
struct AskHealth {
    std::function<Result<Findings>()> of_hub;
    std::function<Result<Findings>()> of_agent;
};

// Every check that applies to this host: its meters, Slurm, the plugin, MUNGE, the hub and the agent.
Findings examine_installation(const Settings& settings, const AskHealth& ask);

}  // namespace sjoule
