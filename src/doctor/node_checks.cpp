#include <fmt/core.h>

#include <set>

#include "core/model/hostlist.hpp"
#include "core/model/text.hpp"
#include "doctor/checks.hpp"
#include "slurm/conf/node_conf.hpp"

namespace sjoule {

Findings check_cgroup_conf(std::string_view cgroup_conf, const SlurmConfig& config, bool has_gpus) {
    const std::string check = "cgroup.conf";
    const auto remedy = [](const char* setting) {
        return fmt::format("Set {} in cgroup.conf, and restart slurmd.", setting);
    };
    if (conf_value(cgroup_conf, "cgroupplugin") == "disabled") {
        return {Finding::problem(check, "with CgroupPlugin=disabled, no job's CPU time or memory can be followed",
                                 remedy("CgroupPlugin=autodetect"))};
    }
    Findings findings{is_turned_on(cgroup_conf, "constrainramspace")
                          ? Finding::ok(check, "ConstrainRAMSpace=yes")
                          : Finding::note(check,
                                          "without ConstrainRAMSpace=yes, memory may be summed over processes, with no "
                                          "page cache or OOM kills")};
    if (!has_gpus) return findings;
    if (is_turned_on(cgroup_conf, "constraindevices")) {
        findings.push_back(Finding::ok(check, "ConstrainDevices=yes"));
    } else if (config.lists("PrologFlags", "RunInJob")) {
        findings.push_back(Finding::problem(
            check, "with PrologFlags=RunInJob and no ConstrainDevices=yes, jobs' GPU energy is left out",
            remedy("ConstrainDevices=yes")));
    } else {
        findings.push_back(Finding::note(
            check,
            "without ConstrainDevices=yes, a job can run on another's GPU, and both may then have no GPU figures"));
    }
    return findings;
}

Finding check_agents(std::string_view node_states, const std::vector<std::string>& connected) {
    const std::string check = "nodes";
    const std::set<std::string_view> with_agent{connected.begin(), connected.end()};
    std::set<std::string> lacking;
    for (const auto line : split(node_states, '\n')) {
        const auto cells = words(line);
        if (cells.size() < 2 || with_agent.contains(cells[0])) continue;
        // The short state of a node that is reserved for maintenance does not show that it is powered down.
        if (cells.back().find("+powered_down") != std::string_view::npos ||
            cells.back().find("+powering_") != std::string_view::npos)
            continue;
        // These marks are for a node that does not respond, or is off, or is being turned on or off.
        // A drained node takes no job. One that is still draining reads "drng".
        const bool is_away = cells[1].find_first_of("*~#%^") != std::string_view::npos ||
                             cells[1].starts_with("down") || cells[1].starts_with("futr") ||
                             cells[1].starts_with("unk") || cells[1].starts_with("boot") ||
                             cells[1].starts_with("drain");
        if (!is_away) lacking.emplace(cells[0]);
    }
    if (lacking.empty()) return Finding::ok(check, "each node that takes jobs has an agent");
    return Finding::problem(check,
                            "no agent is connected for " + compress_hostlist({lacking.begin(), lacking.end()}) +
                                ", so jobs there are not measured",
                            "Start sjouled there. If it runs, run sjoule doctor there.");
}

}  // namespace sjoule
