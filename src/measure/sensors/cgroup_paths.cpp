#include <algorithm>

#include "core/model/text.hpp"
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
    const auto at = (std::string{path} + "/").find(step + "/");
    if (at == std::string::npos) return {};
    return mount->folder + std::string{path.substr(0, at + step.size())};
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

std::string find_job_cgroup(std::string_view proc_cgroup) {
    for (const auto path : {path_of(proc_cgroup, ""), path_of(proc_cgroup, "freezer")}) {
        if (const auto step = path.find("/step_"); step != std::string_view::npos)
            return std::string{path.substr(0, step)};
    }
    return {};
}

}  // namespace sjoule
