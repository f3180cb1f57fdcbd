#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace sjoule {

// What Slurm says of a node's power.
enum class NodePower : std::uint8_t {
    on,
    off,  // Powered down by Slurm's power saving, or on its way down or up.
    down  // Out of order, with or without power. Slurm marks a node so when it fails to resume.
};

using NodePowers = std::map<std::string, NodePower>;

}  // namespace sjoule
