#include <unistd.h>

#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/file.hpp"
#include "measure/node/slurm_files.hpp"
#include "measure/node/slurm_node.hpp"
#include "measure/sensors/cgroup.hpp"
#include "measure/sensors/processes.hpp"
#include "slurm/conf/conf_text.hpp"

namespace sjoule {
namespace {

StepFolders folders_of(const CgroupMounts& mounts, int pid, const std::string& step) {
    return find_step_folders(mounts, read_file("/proc/" + std::to_string(pid) + "/cgroup").value_or(""), step);
}

struct StepMarks {
    RawJobId raw_id = 0;
    std::optional<std::uint32_t> uid;
    std::string step;
    std::optional<int> task_pid;
    int stepd_pid = 0;
};

StepFolders locate_step(const CgroupMounts& mounts, const StepMarks& marks) {
    const auto& [raw_id, uid, step, task, stepd] = marks;
    // The pid may have passed to another process while the event waited.
    const auto process = task ? read_process(*task) : std::nullopt;
    if (process && process->parent == stepd) return folders_of(mounts, *task, step);
    // The extern step announces no task, and another's first may have ended. On v2 slurmstepd is in the step; on v1
    // its children are.
    if (auto folders = folders_of(mounts, stepd, step); folders.v2) return folders;
    // From Slurm 25.05 the extern step has no child at all.
    if (step == "extern" && uid) {
        const std::string paths = cgroup_paths_of_extern_step(mounts, *uid, raw_id);
        if (!paths.empty()) return find_step_folders(mounts, paths, step);
    }
    const auto child = read_process(stepd) ? newest_child_of(stepd) : std::nullopt;
    return child ? folders_of(mounts, *child, step) : StepFolders{};
}

std::string job_cgroup_of(int pid) {
    return find_job_cgroup(read_file("/proc/" + std::to_string(pid) + "/cgroup").value_or(""));
}

bool was_there(int pid, MonoTime then) {
    const auto process = read_process(pid);
    return process && process->age + 100ms >= mono_now() - then;
}

std::string read_cgroup_conf(const std::string& slurm_conf) {
    return read_slurm_file("cgroup.conf", "", slurm_conf).value_or(std::nullopt).value_or("");
}

}  // namespace

Duration suspend_grace_in(std::string_view slurm_conf) {
    constexpr std::string_view key = "suspend_grace_time=";
    for (const std::string& line : logical_lines(slurm_conf)) {
        const std::string text = lower_case(line);
        for (const auto item : split(std::string_view{text}.substr(text.find('=') + 1), ',')) {
            if (!trim(item).starts_with(key)) continue;
            if (const auto seconds = parse_integer<std::uint16_t>(trim(item).substr(key.size()))) return *seconds * 1s;
        }
    }
    return 2s;
}

StepAccess local_step_access(const FreezerWatch& freezers) {
    const auto open_probe = [&freezers](const HookEvent& start, int stepd) {
        if (stepd == 0) return make_cgroup_probe([] { return StepFolders{}; });
        // slurmd may mount hierarchies after we start.
        const auto mounts = read_cgroup_mounts();
        const StepMarks marks{start.job.raw_id, start.job.uid, start.step, start.task_pid, stepd};
        return make_cgroup_probe([mounts, marks] { return locate_step(mounts, marks); }, &freezers);
    };
    return {open_probe,      [](int pid) { return getpgid(pid) >= 0; }, was_there, job_cgroup_of, read_slurm_conf,
            read_cgroup_conf};
}

}  // namespace sjoule
