#pragma once

#include <vector>

#include "model/job_request.hpp"
#include "model/usage.hpp"
#include "service/access.hpp"

namespace sjoule {

// One run of a job: Slurm's record of it and the nodes' parts, either of which may be lacking.
struct Attempt {
    JobIdentity identity;
    std::optional<SlurmJob> slurm;
    std::vector<NodeUsage> parts;

    [[nodiscard]] std::optional<WallTime> start() const;
};

// Gives each part to the attempt that it belongs to. Oldest first, with those yet to start last.
std::vector<Attempt> bind_attempts(const std::vector<SlurmJob>& slurm_jobs, std::vector<NodeUsage> parts);

// The attempt that was asked for: one, or one for each component of a heterogeneous job.
// None if there is no such job or the viewer may not see it, and the two cannot be told apart.
std::vector<Attempt> select_attempts(std::vector<Attempt> attempts, const JobRequest& request, const Viewer& viewer);

// Brings stored parts up to date with what a node has just said.
void overlay_part(std::vector<NodeUsage>& parts, const NodeUsage& fresh);

}  // namespace sjoule
