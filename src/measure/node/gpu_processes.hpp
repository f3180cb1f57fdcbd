#pragma once

#include <functional>
#include <map>

#include "measure/sensors/meter.hpp"

namespace sjoule {

// Which job each process on a GPU belongs to. A job is named by its cgroup, and a GPU by its position.
class GpuProcesses {
public:
    struct Use {
        std::size_t gpu = 0;
        std::string job_cgroup;  // Empty for a process outside every job.
    };

    // Takes in the latest readings. It gives the processes that are new in them, or nothing if none came or went.
    std::optional<std::vector<Use>> observe(const std::vector<GpuDevice>& gpus, const GpuActivities& activities,
                                            const std::function<std::string(int pid)>& job_cgroup_of);

    // The share of the GPU's multiprocessors that a job's processes kept busy. It is unknown if any work was done by a
    // process of no job, such as the server of MPS, since that may work for any of them.
    [[nodiscard]] std::optional<double> activity_of(const std::string& job_cgroup, std::size_t gpu,
                                                    const GpuActivity& activity) const;

private:
    using Owners = std::map<std::pair<std::size_t, int>, std::string>;  // By GPU and pid.

    Owners present_;
    Owners before_;  // A process that has just ended is still in the driver's samples.
};

}  // namespace sjoule
