#pragma once

#include "slurm/conf/gres.hpp"

namespace sjoule {

struct GresFiles {
    std::optional<std::string> gres_conf;
    std::string slurm_conf;  // Empty if it cannot be read.
};

// For each of Slurm's GPU numbers on this node, the position of that GPU in `gpus`; empty for one that is not among
// them. MIG slices come last, and are not given. docs/meters.md has the rules. It fails rather than guess, as it would
// have to if the files do not settle the order, or if Slurm detects the GPUs and `gpus` is not `complete`.
Result<std::vector<std::optional<std::size_t>>> slurm_gpu_order(const GresFiles& files, const std::string& node,
                                                                const std::vector<GpuAddress>& gpus,
                                                                bool complete = true);

}  // namespace sjoule
