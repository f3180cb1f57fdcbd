#include <fmt/core.h>

#include <algorithm>

#include "core/model/text.hpp"
#include "doctor/checks.hpp"

namespace sjoule {
namespace {

// A step's hooks take just over a second at most, but on a node that swaps they wait their turn.
constexpr int safe_unkillable_seconds = 30;

Finding require(bool holds, const std::string& setting, const std::string& consequence) {
    if (holds) return Finding::ok("slurm.conf", setting);
    return Finding::problem("slurm.conf", fmt::format("without {}, {}", setting, consequence),
                            fmt::format("Set {} in slurm.conf, and restart slurmctld and slurmd.", setting));
}

bool is_slurm_user(const HubLogin& hub, const SlurmConfig& controller) {
    return controller["SlurmUser"].starts_with(hub.name + "(");
}

bool is_operator(const HubLogin& hub) { return hub.admin_level == "Operator" || hub.admin_level == "Administrator"; }

}  // namespace

Finding check_slurm_release(const std::string& version) {
    constexpr std::string_view oldest = "22.05";
    constexpr std::string_view newest = "26.05";
    const std::string_view release = std::string_view{version}.substr(0, newest.size());
    if (release >= oldest && release <= newest) return Finding::ok("Slurm", "version " + version);
    return Finding::problem(
        "Slurm", fmt::format("this is {}, and sjoule knows only {} to {}", version, oldest, newest),
        "Compare a few jobs' figures with sacct's before you rely on them, and look for a newer sjoule.");
}

Findings check_slurm_settings(const SlurmConfig& config, bool cgroup_v2) {
    Findings findings{
        require(config.lists("PrologFlags", "Contain"), "PrologFlags=Contain",
                "a node counts only from the job's first step there, and its GPUs may be left out"),
        require(config.lists("ProctrackType", "proctrack/cgroup"), "ProctrackType=proctrack/cgroup",
                "a step's processes may not be found, and suspension is not seen"),
        require(config.lists("TaskPlugin", "task/cgroup") || config.lists("TaskPlugin", "cgroup"),
                "TaskPlugin=task/cgroup", "memory may be summed over processes, with no page cache or OOM kills")};
    if (!cgroup_v2) {
        findings.push_back(require(config.lists("JobAcctGatherType", "jobacct_gather/cgroup"),
                                   "JobAcctGatherType=jobacct_gather/cgroup",
                                   "CPU time on cgroup v1 misses orphans that have ended"));
    }
    const std::string timeout = config["UnkillableStepTimeout"];
    if (const auto seconds = parse_integer<int>(timeout.substr(0, timeout.find(' ')))) {
        const std::string setting = fmt::format("UnkillableStepTimeout={}", *seconds);
        findings.push_back(
            *seconds >= safe_unkillable_seconds
                ? Finding::ok("slurm.conf", setting)
                : Finding::problem("slurm.conf",
                                   setting + " could drain a busy node while a killed job's report is made",
                                   "Set UnkillableStepTimeout=60, which is Slurm's default, or more."));
    }
    if (config.lists("PrologFlags", "RunInJob")) {
        findings.push_back(Finding::note("slurm.conf",
                                         "with PrologFlags=RunInJob, the GPUs are open during the site's Prolog, "
                                         "and MIG slices cannot be told apart"));
    }
    if (!config.lists("AccountingStorageType", "accounting_storage/slurmdbd")) {
        findings.push_back(Finding::note(
            "slurm.conf", "without slurmdbd there are no coordinators, and no state for jobs that the hub missed"));
    }
    return findings;
}

Finding check_carbon_delay(const SlurmConfig& controller, const HubLogin& hub) {
    const std::string check = "carbon delay";
    if (!controller.lists("JobSubmitPlugins", "lua") && !controller.lists("JobSubmitPlugins", "job_submit/lua"))
        return Finding::note(check, "without JobSubmitPlugins=lua and sjoule's hook, --carbon-delay does nothing");
    const bool may_move = is_slurm_user(hub, controller) || is_operator(hub);
    if (may_move) return Finding::ok(check, "JobSubmitPlugins has lua, and " + hub.name + " may move jobs' starts");
    return Finding::note(check, "no job is delayed unless " + hub.name + " is an Operator in Slurm");
}

Findings check_mail_rights(const SlurmConfig& controller, const std::vector<std::string>& admins, bool is_hubs_host) {
    if (!controller["MailProg"].ends_with("/sjoule-mail")) return {};
    const std::string check = "job mail";
    const std::string user = controller["SlurmUser"];
    const std::string login = user.substr(0, user.find('('));
    if (user.ends_with("(0)") || std::ranges::find(admins, login) != admins.end())
        return {Finding::ok(check, fmt::format("sjoule-mail runs as {}, who may see every job", login))};
    const std::string detail = fmt::format(
        "sjoule-mail runs as {}, who is not in hub.admins, so reports in mail have only Slurm's accounting", login);
    if (!is_hubs_host) return {Finding::note(check, detail + ". Run sjoule doctor on the hub's host to be sure")};
    return {Finding::problem(check, detail, fmt::format("Add \"{}\" to hub.admins, and restart sjoule-hub.", login))};
}

Finding check_hub_rights(const SlurmConfig& controller, const SlurmConfig& accounting, const HubLogin& hub) {
    const std::string check = "hub's rights";
    std::string hidden;
    if (accounting.lists("PrivateData", "users") || accounting.lists("PrivateData", "accounts"))
        hidden = "coordinators";
    if (controller.lists("PrivateData", "jobs") || accounting.lists("PrivateData", "jobs"))
        hidden = "other users' jobs";
    if (hidden.empty()) return Finding::ok(check, "PrivateData hides nothing that the hub needs");
    if (is_slurm_user(hub, controller)) return Finding::ok(check, hub.name + " is the SlurmUser");
    if (!hub.admin_level) {
        return Finding::note(check, fmt::format("PrivateData hides {} unless {} is an operator, which could not be "
                                                "asked. Run sjoule doctor as root on the hub's host",
                                                hidden, hub.name));
    }
    if (is_operator(hub)) {
        return Finding::ok(check, fmt::format("{} is an {}, and so sees past PrivateData", hub.name, *hub.admin_level));
    }
    const char* command = hub.admin_level->empty() ? "add user {} account=root" : "modify user {} set";
    return Finding::problem(check, fmt::format("PrivateData hides {} from {}", hidden, hub.name),
                            "Run: sacctmgr " + fmt::format(fmt::runtime(command), hub.name) + " adminlevel=operator");
}

}  // namespace sjoule
