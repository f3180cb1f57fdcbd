#pragma once

#include <optional>

#include "core/model/finding.hpp"
#include "slurm/conf/show_config.hpp"

namespace sjoule {

// The settings that limit sjoule's figures, or that make its hooks a risk.
Findings check_slurm_settings(const SlurmConfig& config, bool cgroup_v2);

struct HubLogin {
    std::string name;
    std::optional<std::string> admin_level;  // Empty if it could not be asked; "" if slurmdbd has no such user.
};

Finding check_hub_rights(const SlurmConfig& controller, const SlurmConfig& accounting, const HubLogin& hub);

// For a site that has a source of intensities.
Finding check_carbon_delay(const SlurmConfig& controller, const HubLogin& hub);

}  // namespace sjoule
