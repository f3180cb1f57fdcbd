#include "measure/node/site_epilog.hpp"

#include <algorithm>
#include <set>

#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "measure/sensors/processes.hpp"
#include "slurm/conf/conf_text.hpp"

namespace sjoule {

bool site_has_epilog(const std::string& slurm_conf) {
    const auto text = read_conf(slurm_conf.empty() ? find_conf("slurm.conf", "") : slurm_conf);
    return !text || std::ranges::any_of(lines_for_node(*text, ""),
                                        [](const ConfFields& fields) { return fields.contains("epilog"); });
}

// Only slurmd's own children count, since a daemon that an Epilog starts keeps its environment. Only root's count,
// since a user can give any name and environment to a process.
bool site_epilog_is_running() {
    std::set<int> launchers;
    for (const ProcessStatus& process : descendants_of(0)) {
        if (process.name == "slurmd" || process.name == "slurmstepd") launchers.insert(process.pid);
        if (!launchers.contains(process.parent)) continue;
        const std::string folder = "/proc/" + std::to_string(process.pid);
        if (read_file(folder + "/status").value_or("").find("\nUid:\t0\t") == std::string::npos) continue;
        const std::string variables = read_file(folder + "/environ").value_or("");
        if (std::ranges::count(split(variables, '\0'), "SLURM_SCRIPT_CONTEXT=epilog_slurmd") > 0) return true;
    }
    return false;
}

}  // namespace sjoule
