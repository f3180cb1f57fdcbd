#pragma once

#include "core/model/finding.hpp"

namespace sjoule {

struct PluginSetting {
    std::string plugstack_conf;
    std::string plugin_dirs;    // Slurm's PluginDir, where a name without a folder is looked for.
    std::string slurm_version;  // "22.05.8"
    std::string run_dir;        // The agent's.
};

// Whether the plugin is listed, once and as optional, with good arguments, and was built for this Slurm.
Findings check_plugin(const PluginSetting& setting);

}  // namespace sjoule
