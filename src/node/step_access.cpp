#include <unistd.h>

#include "node/slurm_node.hpp"
#include "sensors/cgroup.hpp"
#include "sensors/processes.hpp"
#include "system/file.hpp"

namespace sjoule {
namespace {

StepFolders folders_of(const CgroupMounts& mounts, int pid, const std::string& step) {
    return find_step_folders(mounts, read_file("/proc/" + std::to_string(pid) + "/cgroup").value_or(""), step);
}

StepFolders locate_step(const CgroupMounts& mounts, const std::string& step, std::optional<int> task, int stepd) {
    if (!task) {
        // The extern step announces no task. On v2 its slurmstepd is in the step; on v1 its one child is.
        if (auto folders = folders_of(mounts, stepd, step); folders.v2) return folders;
        task = newest_child_of(stepd);
    }
    // The pid may have passed to another process while the event waited.
    const auto process = task ? read_process(*task) : std::nullopt;
    return process && process->parent == stepd ? folders_of(mounts, *task, step) : StepFolders{};
}

}  // namespace

StepAccess local_step_access() {
    const auto open_probe = [](const HookEvent& start, int stepd) {
        // slurmd may mount hierarchies after we start.
        const auto mounts = parse_cgroup_mounts(read_file("/proc/self/mountinfo").value_or(""));
        return make_cgroup_probe([mounts, step = start.step, task = start.task_pid, stepd] {
            return locate_step(mounts, step, task, stepd);
        });
    };
    return {open_probe, [](int pid) { return getpgid(pid) >= 0; }};
}

}  // namespace sjoule
