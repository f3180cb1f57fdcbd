#include "node/hardware.hpp"

#include <algorithm>

#include "sensors/discover.hpp"
#include "sensors/power_model.hpp"
#include "system/file.hpp"

namespace sjoule {

const GpuDevice* Hardware::gpu_of(std::size_t meter) const {
    for (const GpuDevice& gpu : found.gpus) {
        if (gpu.uuid == found.meters.at(meter)->info().name) return &gpu;
    }
    return nullptr;
}

std::vector<std::size_t> Hardware::gpu_meters() const {
    std::vector<std::size_t> meters;
    for (std::size_t meter = 0; meter < found.meters.size(); ++meter) {
        if (gpu_of(meter) != nullptr) meters.push_back(meter);
    }
    return meters;
}

Hardware find_hardware(const Surroundings& surroundings, const NodeCpuTime& cpu_time) {
    Hardware hardware{discover_meters(surroundings), surroundings.topology, cpu_time};
    model_unmetered_cpu(surroundings, cpu_time, hardware.found);
    return hardware;
}

Result<std::vector<std::size_t>> meters_of_slurm_gpus(const Hardware& hardware, const std::vector<int>& slurm_indices,
                                                      const std::string& node, const std::string& gres_conf_path) {
    const auto gpu_meters = hardware.gpu_meters();
    // With one GPU unaccounted for, those after it would take each other's numbers.
    if (!hardware.found.gpu_fault.empty()) return fail(hardware.found.gpu_fault);
    if (gpu_meters.empty()) return fail("NVML found no GPU");
    std::vector<GpuAddress> addresses;
    for (const std::size_t meter : gpu_meters) {
        const GpuDevice& gpu = *hardware.gpu_of(meter);
        if (gpu.partitioned) return fail("the node has MIG slices, which sjoule cannot tell apart");
        addresses.push_back({gpu.minor, gpu.pci_address});
    }
    std::optional<std::string> gres_conf;
    if (!gres_conf_path.empty()) {
        auto text = read_gres_conf(gres_conf_path);
        if (!text) return fail(text.error());
        gres_conf = std::move(*text);
    }
    const auto order = slurm_gpu_order(gres_conf, node, addresses);
    if (!order) return fail(order.error());
    std::vector<std::size_t> meters;
    for (const int index : slurm_indices) {
        const auto position = static_cast<std::size_t>(index);
        if (position >= order->size() || !(*order)[position]) {
            return fail("Slurm's GPU " + std::to_string(index) + " is not one that NVML knows");
        }
        meters.push_back(gpu_meters[*(*order)[position]]);
    }
    return meters;
}

std::string find_gres_conf(const std::string& configured, const std::string& slurm_conf) {
    if (!configured.empty()) return configured;
    std::vector<std::string> folders{"/etc/slurm", "/run/slurm/conf"};
    if (!slurm_conf.empty()) folders.insert(folders.begin(), parent_of(slurm_conf));
    for (const auto& folder : folders) {
        if (exists(folder + "/gres.conf")) return folder + "/gres.conf";
    }
    return {};
}

}  // namespace sjoule
