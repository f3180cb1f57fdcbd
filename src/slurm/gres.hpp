#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/result.hpp"

namespace sjoule {

struct GpuAddress {
    std::vector<std::string> files;  // Without their folder: "nvidia0", "renderD128". A MIG slice has none.
    std::string pci;
};

// For each of Slurm's GPU numbers on this node, the position of that GPU in `gpus`; empty for one that is not
// among them. Slurm numbers the GPUs that gres.conf lists by their Links, else by PCI address if it detects them
// itself, else by device file. MIG slices come last, and are not given. It fails rather than guess, as it would
// have to without gres.conf if those orders differ, or without a list in it if `gpus` is not `complete`.
Result<std::vector<std::optional<std::size_t>>> slurm_gpu_order(const std::optional<std::string>& gres_conf,
                                                                const std::string& node,
                                                                const std::vector<GpuAddress>& gpus,
                                                                bool complete = true);

// Into how many shards Slurm divides that GPU, of the node's `gpu_count`; empty if it does not.
std::optional<double> shards_of_gpu(std::string_view gres_conf, std::string_view slurm_conf, const std::string& node,
                                    const GpuAddress& gpu, std::size_t gpu_count);

// How many of a resource there are in a list such as "gpu:a100:2(S:0),shard:8" or "shard:a100:2(2/4,0/4)".
int count_gres(std::string_view gres_list, std::string_view name);

inline int count_shards(std::string_view gres_list) { return count_gres(gres_list, "shard"); }

}  // namespace sjoule
