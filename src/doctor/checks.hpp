#pragma once

#include <functional>
#include <optional>

#include "core/model/finding.hpp"
#include "core/model/result.hpp"
#include "measure/sensors/meter.hpp"
#include "saving/controls/node_controls.hpp"
#include "settings/settings.hpp"
#include "slurm/conf/show_config.hpp"

// The checks of `sjoule doctor`.
namespace sjoule {

class Capture;

// What each meter reads over a second, and why each other source gave none. It waits only so long for any.
Findings check_meters(const Discovery& found, bool as_root, Capture* capture = nullptr);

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

// Whether sjoule has been tested with that version, such as "22.05.8".
Finding check_slurm_release(const std::string& version);

// `has_gpus` is whether Slurm gives out GPUs on any node.
Findings check_cgroup_conf(std::string_view cgroup_conf, const SlurmConfig& config, bool has_gpus);

// Of `sinfo --Format=` with this format and a line for each node, against the nodes whose agents the hub has.
constexpr const char* sinfo_states_format = "NodeList: ,StateCompact: ,StateComplete:";
Finding check_agents(std::string_view node_states, const std::vector<std::string>& connected);

struct HubLogin {
    std::string name;
    std::optional<std::string> admin_level;  // Empty if it could not be asked; "" if slurmdbd has no such user.
};

Finding check_hub_rights(const SlurmConfig& controller, const SlurmConfig& accounting, const HubLogin& hub);

// For a site that has a source of intensities.
Finding check_carbon_delay(const SlurmConfig& controller, const HubLogin& hub);

// Whether sjoule-mail, if it is the MailProg, may see jobs through the hub. Only the hub's host has the list of admins
// that counts.
Findings check_mail_rights(const SlurmConfig& controller, const std::vector<std::string>& admins, bool is_hubs_host);

struct SavingNode {
    ControlPaths paths;
    HeldDevices devices;                // All that the node has.
    std::vector<ControlKind> controls;  // Those that the site has enabled.
    bool must_write = false;            // It is no dry run.
    std::string agent_proc;             // "/proc/812". Empty if no agent runs.
};

std::string proc_folder_of_agent(const std::string& run_dir);
// Journals that were left over, which controls the node has, and whether the agent has the rights to use them.
Findings check_saving(const SavingNode& node);

// What each daemon says of itself. They are called on another thread.
struct AskHealth {
    std::function<Result<Findings>()> of_hub;
    std::function<Result<Findings>()> of_agent;
    std::function<Result<std::vector<std::string>>()> connected_nodes;
};

// Every check that applies to this host: its meters, Slurm, the plugin, MUNGE, the hub and the agent.
struct Examined {
    Findings findings;
    std::string capture;  // Empty unless it was asked for.
};
Examined examine_installation(const Settings& site_settings, const AskHealth& ask, bool makes_capture);

}  // namespace sjoule
