#pragma once

#include <functional>

#include "measure/sensors/meter.hpp"

namespace sjoule {

Topology read_topology(const std::string& cpu_folder);
// For a node whose slurm.conf line counts threads, or fewer cores than it has.
Topology with_core_count(Topology topology, int cores);
CpuType parse_cpu_type(std::string_view cpuinfo);

// A cumulative count of the CPU time that everything on the node has used.
using NodeCpuTime = std::function<std::optional<Duration>()>;

// From /proc/stat, which counts the whole machine even inside a container.
NodeCpuTime machine_cpu_time(const std::string& proc_stat);

}  // namespace sjoule
