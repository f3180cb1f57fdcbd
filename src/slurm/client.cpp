#include "slurm/client.hpp"

#include <fmt/format.h>

#include "slurm/invoke.hpp"

namespace sjoule {

Result<std::string> SlurmClient::run(std::vector<std::string> arguments) const {
    return invoke_slurm(settings_, std::move(arguments), 60s, abandoned_);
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
