#include <fmt/core.h>

#include <algorithm>

#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "measure/sensors/cgroup.hpp"
#include "measure/sensors/mounts.hpp"

namespace sjoule {
namespace {

bool lists(std::string_view list, std::string_view name) { return std::ranges::count(split(list, ','), name) > 0; }

// The cgroup path of one controller; that of v2 for the empty name.
std::string_view path_of(std::string_view proc_cgroup, std::string_view controller) {
    for (const auto line : split(proc_cgroup, '\n')) {
        const auto fields = split(line, ':');
        if (fields.size() < 3 || !(controller.empty() ? fields[1].empty() : lists(fields[1], controller))) continue;
        return line.substr(fields[0].size() + fields[1].size() + 2);
    }
    return {};
}

std::string step_folder(const std::optional<CgroupMounts::Mount>& mount, std::string_view path,
                        std::string_view step_id) {
    if (!mount) return {};
    const std::string_view root = mount->root == "/" ? std::string_view{} : mount->root;
    if (!path.starts_with(root) || path.starts_with("/..")) return {};
    path.remove_prefix(root.size());
    // The first match, since a job may make cgroups of any name below its own.
    const std::string step = "/step_" + std::string{step_id};
    const std::string closed = std::string{path} + "/";
    // Before Slurm 26.05, the components of `srun a : b` in an ordinary job are step_0+0 and step_0+1.
    const auto at = std::min(closed.find(step + "/"), closed.find(step + "+"));
    if (at == std::string::npos) return {};
    return mount->folder + closed.substr(0, closed.find('/', at + 1));
}

std::string above(const std::string& folder) { return folder.substr(0, folder.rfind('/')); }

}  // namespace

CgroupMounts parse_cgroup_mounts(std::string_view mountinfo) {
    CgroupMounts mounts;
    for (const auto text : split(mountinfo, '\n')) {
        const auto line = parse_mount_line(text);
        if (!line || line->options.empty()) continue;
        const CgroupMounts::Mount mount{std::string{line->folder}, std::string{line->root}};
        // Containers add further mounts of a part of a hierarchy, so the widest wins.
        const auto offer = [&](std::optional<CgroupMounts::Mount>& best) {
            if (!best || mount.root.size() < best->root.size()) best = mount;
        };
        if (line->type == "cgroup2") offer(mounts.unified);
        if (line->type != "cgroup") continue;
        if (lists(line->options, "cpuacct")) offer(mounts.cpuacct);
        if (lists(line->options, "memory")) offer(mounts.memory);
        if (lists(line->options, "freezer")) offer(mounts.freezer);
    }
    return mounts;
}

StepFolders find_step_folders(const CgroupMounts& mounts, std::string_view proc_cgroup, std::string_view step_id) {
    const auto in = [&](const std::optional<CgroupMounts::Mount>& mount, std::string_view controller) {
        return step_folder(mount, path_of(proc_cgroup, controller), step_id);
    };
    if (const std::string step = in(mounts.unified, ""); !step.empty()) {
        // slurmstepd is in a sibling of `user`.
        const std::string tasks = step + "/user";
        return {true, tasks, tasks, above(step), tasks};
    }
    StepFolders folders{false, in(mounts.cpuacct, "cpuacct"), in(mounts.memory, "memory"), {}, {}};
    folders.job_memory = above(folders.memory);
    // The freezer's has no task folders below it, so one file lists every process.
    for (const auto& folder : {in(mounts.freezer, "freezer"), folders.memory, folders.cpu}) {
        if (folders.processes.empty()) folders.processes = folder;
    }
    return folders;
}

std::string cgroup_paths_of_extern_step(const CgroupMounts& mounts, std::uint32_t uid, std::uint32_t raw_id) {
    std::string lines;
    for (const auto& [controller, mount] :
         {std::pair{"cpuacct", mounts.cpuacct}, {"memory", mounts.memory}, {"freezer", mounts.freezer}}) {
        if (!mount) continue;
        // It is "slurm", or "slurm_NODE" in a build for several slurmd on one host.
        for (const std::string& top : list_folder(mount->folder)) {
            const std::string path = fmt::format("/{}/uid_{}/job_{}/step_extern", top, uid, raw_id);
            if (top.starts_with("slurm") && exists(mount->folder + path))
                lines += fmt::format("1:{}:{}{}\n", controller, mount->root == "/" ? "" : mount->root, path);
        }
    }
    return lines;
}

std::string find_job_cgroup(std::string_view proc_cgroup) {
    for (const auto path : {path_of(proc_cgroup, ""), path_of(proc_cgroup, "freezer")}) {
        if (const auto step = path.find("/step_"); step != std::string_view::npos)
            return std::string{path.substr(0, step)};
    }
    return {};
}

}  // namespace sjoule
