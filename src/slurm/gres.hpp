#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/result.hpp"

namespace sjoule {

struct GpuAddress {
    std::optional<int> minor;  // The N of /dev/nvidiaN.
    std::string pci;
};

// For each of Slurm's GPU numbers on this node, the position of that GPU in `gpus`; empty for
// one that is not among them. Slurm numbers the GPUs that gres.conf lists by their Links, else
// by PCI address if it detects them itself, else by device file.
// Without gres.conf it fails, unless those orders are the same.
Result<std::vector<std::optional<std::size_t>>> slurm_gpu_order(const std::optional<std::string>& gres_conf,
                                                                const std::string& node,
                                                                const std::vector<GpuAddress>& gpus);

// gres.conf with its Include lines replaced by the files that they name.
Result<std::string> read_gres_conf(const std::string& path);

}  // namespace sjoule
