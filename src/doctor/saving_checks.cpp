#include <fmt/format.h>
#include <linux/capability.h>
#include <sys/socket.h>

#include <filesystem>

#include "core/model/mark.hpp"
#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "core/system/local_socket.hpp"
#include "doctor/checks.hpp"
#include "link/hooks/hook_codec.hpp"
#include "saving/controls/journal.hpp"

namespace sjoule {
namespace {

constexpr const char* saving_check = "saving";

// The agent has a socket for the marks of each job that it knows to be running.
Findings check_journals(const std::string& run_dir, bool agent_runs) {
    Findings findings;
    for (const RawJobId job : jobs_with_journal(run_dir)) {
        const auto journal = read_journal(run_dir, job);
        const std::string path = journal_path(run_dir, job);
        if (!journal && !read_file(path)) {
            findings.push_back(Finding::note(saving_check, journal.error().message + ". Run sjoule doctor as root"));
        } else if (!journal) {
            findings.push_back(Finding::problem(
                saving_check, path + " is damaged, so settings may still be lowered and no job here is slowed",
                "Check this node's clocks and power limits, and then delete that file."));
        } else if (!journal->entries.empty() &&
                   !(agent_runs && exists(fmt::format("{}{}/{}", run_dir, marks_folder_name, job)))) {
            std::vector<std::string> devices;
            for (const JournalEntry& entry : journal->entries) add_once(devices, entry.setting.device);
            findings.push_back(Finding::problem(
                saving_check,
                fmt::format("job {} has left a journal, so {} may still be slowed", job, fmt::join(devices, ", ")),
                fmt::format("Run as root: sjouled --restore {}", job)));
        }
    }
    return findings;
}

// The last of the longest mount points above a path is the one that shows it.
bool is_mounted_read_only(std::string_view mountinfo, const std::string& path) {
    std::error_code unresolved;
    const std::string real = std::filesystem::weakly_canonical(path, unresolved).string() + "/";
    std::size_t longest = 0;
    bool read_only = false;
    for (const auto line : split(mountinfo, '\n')) {
        const auto fields = words(line);
        if (fields.size() < 6) continue;
        const std::string folder = fields[4] == "/" ? "/" : std::string{fields[4]} + "/";
        if (!real.starts_with(folder) || folder.size() < longest) continue;
        longest = folder.size();
        read_only = fields[5].starts_with("ro");
    }
    return read_only;
}

bool lacks_sys_admin(std::string_view status) {
    for (const auto line : split(status, '\n')) {
        const auto fields = words(line);
        if (fields.size() != 2 || fields[0] != "CapEff:") continue;
        return (std::strtoull(std::string{fields[1]}.c_str(), nullptr, 16) & (1ULL << CAP_SYS_ADMIN)) == 0;
    }
    return false;
}

// Empty if the agent has the right, or if /proc hides that.
std::string missing_right(const std::string& agent_proc, const DeviceSetting& setting) {
    if (!setting.target.starts_with('/')) {
        return lacks_sys_admin(read_file(agent_proc + "/status").value_or("")) ? "it lacks CAP_SYS_ADMIN" : "";
    }
    const std::string path = setting.target + (setting.control == &amdgpu_power_cap_control ? "/hwmon" : "");
    return is_mounted_read_only(read_file(agent_proc + "/mountinfo").value_or(""), path) ? path + " is read-only for it"
                                                                                         : "";
}

Finding check_control(const SavingNode& node, ControlKind kind) {
    const std::string_view name = control_kind_names.at(static_cast<std::size_t>(kind));
    const auto range = NodeControls{node.paths}.range(kind, node.devices);
    if (!range) return Finding::note(saving_check, fmt::format("no {} here: {}", name, range.error().message));
    if (node.must_write && !node.agent_proc.empty()) {
        DeviceAccess access{node.paths};
        for (const DeviceSetting& setting :
             list_settings(access, kind, node.devices).value_or(std::vector<DeviceSetting>{})) {
            const std::string missing = missing_right(node.agent_proc, setting);
            if (missing.empty()) continue;
            return Finding::problem(saving_check, fmt::format("sjouled cannot set {}, because {}", name, missing),
                                    "Copy share/sjoule/saving.conf to /etc/systemd/system/sjouled.service.d/, and run: "
                                    "systemctl daemon-reload && systemctl restart sjouled");
        }
    }
    return Finding::ok(saving_check, fmt::format("{} can go down to {:.0f}%", name, 100 * range->lowest_level));
}

}  // namespace

std::string proc_folder_of_agent(const std::string& run_dir) {
    const auto agent = send_local(run_dir + query_socket_name, "");
    ucred peer{};
    socklen_t size = sizeof peer;
    if (!agent || getsockopt(agent->get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return "";
    return fmt::format("/proc/{}", peer.pid);
}

Findings check_saving(const SavingNode& node) {
    Findings findings = check_journals(node.paths.run_dir, !node.agent_proc.empty());
    if (!node.controls.empty() && !node.must_write)
        findings.push_back(Finding::note(saving_check, "save.dry_run is on, so no job is slowed"));
    for (const ControlKind kind : node.controls) {
        if (!is_for_gpus(kind) || !node.devices.gpus.empty()) findings.push_back(check_control(node, kind));
    }
    return findings;
}

}  // namespace sjoule
