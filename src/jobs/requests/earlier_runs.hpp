#pragma once

#include <span>

#include "core/model/job_summary.hpp"
#include "jobs/requests/batch_script.hpp"

namespace sjoule {

// The runs from which a script is sized. All have the same numbers of nodes, CPUs and GPUs, unless the script leaves
// the number of nodes to Slurm.
struct EarlierRuns {
    std::vector<JobSummary> jobs;
    std::vector<JobId> ids;  // Of their submissions, so an array has one.
    std::int64_t most_nodes = 1;
    Count cpus;
    std::vector<std::string> notes;
};

// Chooses among the jobs that have the script's name. It prefers those of `login`, and those whose working folder has
// one of `folder_hashes`. An error's message has no subject.
Result<EarlierRuns> choose_earlier_runs(const BatchScript& script, std::vector<JobSummary> jobs, std::string_view login,
                                        std::span<const std::uint32_t> folder_hashes);

}  // namespace sjoule
