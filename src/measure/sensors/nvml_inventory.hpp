#pragma once

#include "measure/sensors/meter.hpp"
#include "measure/sensors/nvml_api.hpp"

namespace sjoule {

struct NvmlBoard {
    unsigned index = 0;
    GpuDevice whole;
    std::vector<GpuDevice> devices;  // Its MIG slices, or else the board itself.
    bool has_counter = false;
    bool has_power = false;
};

// What NVML lists. It holds no handle, so it stays good while NVML is closed.
struct NvmlInventory {
    bool installed = true;
    unsigned count = 0;  // With those that cannot be opened.
    std::vector<NvmlBoard> boards;
    std::string fault;

    // Whether it has a GPU or slice that `other` lacks, or has under another device file.
    [[nodiscard]] bool adds_to(const NvmlInventory& other) const;
};

NvmlInventory list_nvml_boards(const nvml::Api& api);

}  // namespace sjoule
