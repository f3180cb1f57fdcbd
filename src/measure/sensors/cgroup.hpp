#pragma once

#include <functional>
#include <memory>

#include "measure/sensors/cgroup_paths.hpp"
#include "measure/sensors/cpu.hpp"
#include "measure/sensors/probe.hpp"

namespace sjoule {

// As this process sees them now.
CgroupMounts read_cgroup_mounts();

// Reads a step from its cgroups, and from its processes where a controller is missing. A task
// joins some v1 hierarchies only as it starts, so `locate` is asked again while any is missing.
std::unique_ptr<StepProbe> make_cgroup_probe(std::function<StepFolders()> locate);

// The root cgroup's CPU time, which is finer than `otherwise` and leaves out a container's host.
NodeCpuTime root_cgroup_cpu_time(const CgroupMounts& mounts, NodeCpuTime otherwise);

}  // namespace sjoule
