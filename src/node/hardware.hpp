#pragma once

#include "sensors/cpu.hpp"
#include "sensors/meter.hpp"
#include "slurm/gres.hpp"

namespace sjoule {

// Everything that the sampler reads about the node as a whole.
struct Hardware {
    Discovery found;
    Topology topology;
    NodeCpuTime cpu_time;

    [[nodiscard]] const GpuDevice* gpu_of(std::size_t meter) const;
    [[nodiscard]] std::vector<std::size_t> gpu_meters() const;
};

// The meters, with a model standing in for a CPU that none covers.
Hardware find_hardware(const Surroundings& surroundings, const NodeCpuTime& cpu_time);

// The meter of each GPU that Slurm calls by these numbers, or why that cannot be told.
Result<std::vector<std::size_t>> meters_of_slurm_gpus(const Hardware& hardware, const std::vector<int>& slurm_indices,
                                                      const std::string& node, const std::string& gres_conf_path);

// The setting if there is one; else beside slurm.conf, or in a configless node's cache.
std::string find_gres_conf(const std::string& configured, const std::string& slurm_conf);

}  // namespace sjoule
