#include "slurm/client.hpp"

#include <fmt/format.h>

#include "system/command.hpp"
#include "system/file.hpp"

namespace sjoule {

Result<std::string> SlurmClient::run(std::vector<std::string> arguments) const {
    if (!settings_.bin_dir.empty()) arguments[0] = settings_.bin_dir + "/" + arguments[0];
    // Sites set SQUEUE_* and SACCT_* variables that change what is printed, so few are passed on.
    std::vector<std::string> variables{"SLURM_TIME_FORMAT=%s", "TZ=UTC"};
    for (const char* name : {"PATH", "LD_LIBRARY_PATH", "SLURM_CONF", "SLURM_CONF_SERVER"}) {
        if (const auto value = environment(name)) variables.push_back(fmt::format("{}={}", name, *value));
    }
    return run_command({std::move(arguments), variables, 60s}, abandoned_);
}

Result<std::vector<SlurmJob>> SlurmClient::queue() const {
    return run({"squeue", "--json", "--all", "--local", "--states=all"}).and_then(parse_squeue_json);
}

Result<std::vector<SlurmJob>> SlurmClient::history(const std::vector<RawJobId>& raw_ids) const {
    return run({"sacct", "--allusers", "--allocations", "--duplicates", "--parsable2", "--noheader", "--noconvert",
                fmt::format("--format={}", sacct_columns), fmt::format("--jobs={}", fmt::join(raw_ids, ","))})
        .map(parse_sacct_rows);
}

Result<Coordinators> SlurmClient::coordinators() const {
    return run({"sacctmgr", "-nP", "show", "user", "withcoord", "format=user,coord"}).map(parse_coordinators);
}

}  // namespace sjoule
