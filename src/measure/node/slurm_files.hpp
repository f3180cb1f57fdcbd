#pragma once

#include "settings/settings.hpp"

// Slurm's files as a node reads them. Many sites keep them on a shared file system, so a read that hangs is given up,
// and what the file last held serves meanwhile. Only one thread may call these.
namespace sjoule {

// The file `name` at `path`, or with no path beside that slurm.conf. It is empty if there is no such file.
Result<std::optional<std::string>> read_slurm_file(const std::string& name, const std::string& path,
                                                   const std::string& slurm_conf);

// An empty path is the usual place. The text is empty if it cannot be read.
std::string read_slurm_conf(const std::string& path);

// The settings, with the node's name as Slurm has it unless agent.node gives one.
Settings with_slurms_node_name(Settings settings);
// A prolog has shown the name, which slurm.conf lacks for a dynamic node.
Result<> remember_node_name(const AgentSettings& agent);

}  // namespace sjoule
