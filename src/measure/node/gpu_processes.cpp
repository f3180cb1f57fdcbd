#include "measure/node/gpu_processes.hpp"

#include <utility>

namespace sjoule {

std::optional<std::vector<GpuProcesses::Use>> GpuProcesses::observe(
    const std::vector<GpuDevice>& gpus, const GpuActivities& activities,
    const std::function<std::string(int pid)>& job_cgroup_of) {
    Owners now;
    std::vector<Use> fresh;
    for (std::size_t gpu = 0; gpu < gpus.size(); ++gpu) {
        const auto activity = activities.find(gpus[gpu].uuid);
        if (activity == activities.end()) continue;
        for (const int pid : activity->second.pids.value_or(std::vector<int>{})) {
            const auto known = present_.find({gpu, pid});
            const std::string& owner = now[{gpu, pid}] = known != present_.end() ? known->second : job_cgroup_of(pid);
            if (known == present_.end()) fresh.push_back({gpu, owner});
        }
    }
    if (now == present_) return std::nullopt;
    before_ = std::exchange(present_, std::move(now));
    return fresh;
}

std::optional<double> GpuProcesses::activity_of(const std::string& job_cgroup, std::size_t gpu,
                                                const GpuActivity& activity) const {
    if (job_cgroup.empty() || !activity.pids) return std::nullopt;
    auto by_pid = activity.activity_by_pid;
    // All that a GPU does is the work of its only process.
    if (!by_pid && activity.pids->size() == 1 && activity.utilization)
        by_pid = {{activity.pids->front(), *activity.utilization}};
    if (!by_pid) return std::nullopt;
    double own = 0;
    for (const auto& [pid, share] : *by_pid) {
        const Owners& owners = present_.contains({gpu, pid}) ? present_ : before_;
        const auto owner = owners.find({gpu, pid});
        if (owner != owners.end() && owner->second == job_cgroup) own += share;
        if (share > 0 && (owner == owners.end() || owner->second.empty())) return std::nullopt;
    }
    return own;
}

}  // namespace sjoule
