#pragma once

#include <vector>

#include "model/slurm_job.hpp"

namespace sjoule {

struct JobRequest {
    JobId id;
    std::optional<int> attempt;  // The latest that has run, if empty.
    // The other parts of a heterogeneous job, for one that ends before the hub has asked Slurm.
    std::vector<RawJobId> components;
    bool ending = false;  // Its work is over, though it still holds its nodes.

    // A heterogeneous job's number names all of its components.
    [[nodiscard]] bool names(const JobIdentity& job) const;
};

}  // namespace sjoule
