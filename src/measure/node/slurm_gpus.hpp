#pragma once

#include "measure/sensors/meter.hpp"

namespace sjoule {

// What Slurm says of a job's GPUs on one node.
struct GpuAllocation {
    std::vector<int> indices;
    std::string ids;  // As in CUDA_VISIBLE_DEVICES, which alone names a MIG slice.
    std::string node;
    std::string slurm_conf;
    std::string gres_conf;  // Empty to look beside slurm.conf, or in a configless node's cache.
};

// For a job whose devices Slurm confines, and of which no prolog told: those of Slurm's GPUs that it may open.
GpuAllocation with_permitted_gpus(GpuAllocation allocation, const Discovery& found, const std::string& denied_devices);

// The position in `found.gpus` of each, or why that cannot be told.
Result<std::vector<std::size_t>> find_allocated_gpus(const Discovery& found, const GpuAllocation& allocation);

// The part of `gpu` that a job holds if it has that many shards over all of its GPUs; 1 if Slurm has no shards of it.
double fraction_in_shards(const Discovery& found, const GpuAllocation& allocation, std::size_t gpu, int shards);

}  // namespace sjoule
