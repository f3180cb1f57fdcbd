#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/result.hpp"

namespace sjoule {

struct GpuAddress {
    std::vector<std::string> files;  // Without their folder: "nvidia0", "renderD128". A MIG slice has none.
    std::string pci;
    std::string model{};

    [[nodiscard]] bool has_any(const std::vector<std::string>& paths) const;
};

// The paths in a value such as "/dev/nvidia[0-3]".
std::vector<std::string> files_in(const std::string& list);

// The node's Gres in slurm.conf; empty if it has none.
std::string gres_of_node(std::string_view slurm_conf, const std::string& node);

// Into how many shards Slurm divides that GPU, of the node's `gpu_count`; empty if it does not.
std::optional<double> shards_of_gpu(std::string_view gres_conf, std::string_view slurm_conf, const std::string& node,
                                    const GpuAddress& gpu, std::size_t gpu_count);

// How many of a resource there are in a list such as "gpu:a100:2(S:0),shard:8" or "shard:a100:2(2/4,0/4)".
int count_gres(std::string_view gres_list, std::string_view name);

inline int count_shards(std::string_view gres_list) { return count_gres(gres_list, "shard"); }

}  // namespace sjoule
