#pragma once

#include <string>

#include "core/model/text.hpp"

namespace sjoule::spank {

// On cgroup v2 the exit hook runs inside JOB/step_batch/slurm. A process that stayed there would
// keep Slurm waiting to remove the job's cgroup, so the report moves to `system`, beside the jobs.
// This is that cgroup's list of processes; empty on v1, where slurmstepd is outside the job.
inline std::string holding_cgroup_procs(std::string_view proc_cgroup) {
    constexpr std::string_view unified = "0::";
    constexpr std::string_view in_step = "/step_batch/slurm";
    for (auto line : split(proc_cgroup, '\n')) {
        if (!line.starts_with(unified) || !line.ends_with(in_step)) continue;
        line.remove_prefix(unified.size());
        line.remove_suffix(in_step.size());
        return "/sys/fs/cgroup" + std::string{line.substr(0, line.rfind('/'))} + "/system/cgroup.procs";
    }
    return {};
}

}  // namespace sjoule::spank
