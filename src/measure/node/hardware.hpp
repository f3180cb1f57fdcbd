#pragma once

#include "core/model/file_use.hpp"
#include "measure/sensors/cpu.hpp"
#include "measure/sensors/meter.hpp"

namespace sjoule {

// Everything that the sampler reads about the node as a whole.
struct Hardware {
    Discovery found;
    Topology topology;
    NodeCpuTime cpu_time;
    Duration learning_window = 60s;
    // Jobs that ask at one time get one reading.
    std::function<std::vector<Traffic>(MonoTime)> traffic = [](MonoTime) { return std::vector<Traffic>{}; };
    std::string cpu_model{};

    [[nodiscard]] std::vector<MeterInfo> meter_infos() const;
    [[nodiscard]] std::size_t meter_of(const GpuDevice& gpu) const;
    // Whether it has a meter or a GPU that `other` lacks.
    [[nodiscard]] bool adds_to(const Hardware& other) const;
};

Hardware find_hardware(const DiscoveryContext& context, const NodeCpuTime& cpu_time);

// As the agent sees it: with the BMC, and with Slurm's count of cores.
Hardware find_node_hardware(const Settings& settings, std::shared_ptr<NvmlDriver> nvml = {},
                            std::shared_ptr<Transcript> transcript = {});

}  // namespace sjoule
