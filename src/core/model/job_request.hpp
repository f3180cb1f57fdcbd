#pragma once

#include <vector>

#include "core/model/slurm_job.hpp"

namespace sjoule {

struct JobRequest {
    JobId id;
    std::optional<int> attempt;  // The latest that has run, if empty.
    // Further raw ids that are this job, for a hub or a node that does not know its aliases.
    std::vector<RawJobId> components;
    bool ending = false;  // Its work is over, though it still holds its nodes.

    // A heterogeneous job's number names all of its components.
    [[nodiscard]] bool names(const JobIdentity& job) const;
};

}  // namespace sjoule
