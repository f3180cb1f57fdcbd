#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "measure/sensors/cpu.hpp"
#include "measure/sensors/freezer_watch.hpp"
#include "measure/sensors/probe.hpp"

namespace sjoule {

// Where the hierarchies that we read are mounted.
struct CgroupMounts {
    struct Mount {
        std::string folder;
        std::string root;  // The cgroup that `folder` shows.
    };
    std::optional<Mount> unified;
    std::optional<Mount> cpuacct;
    std::optional<Mount> memory;
    std::optional<Mount> freezer;
};

CgroupMounts parse_cgroup_mounts(std::string_view mountinfo);

// The folders that hold a step's counters. Each is empty where Slurm made none.
struct StepFolders {
    bool v2 = false;
    std::string cpu;
    std::string memory;
    std::string job_memory;
    std::string processes;
};

// From the /proc/PID/cgroup of one of the step's processes. The job's folder is the one above
// step_ID, whatever its name: it has held the node's name, the job id and the SLUID.
StepFolders find_step_folders(const CgroupMounts& mounts, std::string_view proc_cgroup, std::string_view step_id);

// What /proc/PID/cgroup would say of a process in that job's extern step on v1. It is empty if there is no such step.
std::string cgroup_paths_of_extern_step(const CgroupMounts& mounts, std::uint32_t uid, std::uint32_t raw_id);

// From a process's /proc/PID/cgroup, the cgroup of its Slurm job; empty if it is in no step.
std::string find_job_cgroup(std::string_view proc_cgroup);

// As this process sees them now.
CgroupMounts read_cgroup_mounts();

// Reads a step from its cgroups, and from its processes where a controller is missing. A task
// joins some v1 hierarchies only as it starts, so `locate` is asked again while any is missing.
std::unique_ptr<StepProbe> make_cgroup_probe(std::function<StepFolders()> locate,
                                             const FreezerWatch* freezers = nullptr);

// The root cgroup's CPU time, which is finer than `otherwise` and leaves out a container's host.
NodeCpuTime root_cgroup_cpu_time(const CgroupMounts& mounts, NodeCpuTime otherwise);

}  // namespace sjoule
