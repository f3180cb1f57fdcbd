#include "measure/node/slurm_gpus.hpp"

#include "core/model/ranges.hpp"
#include "core/model/text.hpp"
#include "measure/node/slurm_files.hpp"
#include "slurm/conf/gpu_order.hpp"

namespace sjoule {
namespace {

Result<std::optional<std::string>> read_gres_conf(const GpuAllocation& allocation) {
    return read_slurm_file("gres.conf", allocation.gres_conf, allocation.slurm_conf);
}

GpuAddress address_of(const GpuDevice& gpu) { return {gpu.files, gpu.pci_address, gpu.model}; }

using Order = Result<std::vector<std::optional<std::size_t>>>;

Order slurms_order(const Discovery& found, const GpuAllocation& allocation) {
    const std::vector<GpuAddress> addresses = to_vector(found.gpus, address_of);
    return read_gres_conf(allocation).and_then([&](const auto& gres_conf) {
        return slurm_gpu_order({gres_conf, read_slurm_conf(allocation.slurm_conf)}, allocation.node, addresses,
                               found.gpu_fault.empty());
    });
}

Result<std::size_t> find_by_index(const Discovery& found, const Order& order, int index) {
    const auto position = static_cast<std::size_t>(index);
    if (order && position < order->size() && (*order)[position]) return *(*order)[position];
    if (!found.gpu_fault.empty()) return fail(found.gpu_fault);
    if (!order) return fail(order.error());
    return fail("Slurm's GPU " + std::to_string(index) + " is not one that the driver knows");
}

}  // namespace

GpuAllocation with_permitted_gpus(GpuAllocation allocation, const Discovery& found, const std::string& denied_devices) {
    // A MIG slice has no device file of its own, and a GPU that the driver has lost may be the job's.
    if (!found.gpu_fault.empty() ||
        std::ranges::any_of(found.gpus, [](const GpuDevice& gpu) { return gpu.files.empty(); }))
        return allocation;
    const auto denied = split(denied_devices, ',');
    const auto order = slurms_order(found, allocation).value_or(std::vector<std::optional<std::size_t>>{});
    for (std::size_t index = 0; index < order.size(); ++index) {
        if (!order[index]) continue;
        const GpuDevice& gpu = found.gpus.at(*order[index]);
        if (std::ranges::find_first_of(gpu.files, denied) != gpu.files.end()) continue;
        allocation.indices.push_back(static_cast<int>(index));
        (allocation.ids += allocation.ids.empty() ? "" : ",") += gpu.uuid;
    }
    return allocation;
}

Result<std::vector<std::size_t>> find_allocated_gpus(const Discovery& found, const GpuAllocation& allocation) {
    if (found.gpus.empty()) return fail(found.gpu_fault.empty() ? "no NVIDIA or AMD GPU was found" : found.gpu_fault);
    const auto ids = split(allocation.ids, ',');
    const Order order = slurms_order(found, allocation);
    std::vector<std::size_t> positions;
    for (std::size_t i = 0; i < allocation.indices.size(); ++i) {
        const std::string_view id = ids.size() == allocation.indices.size() ? ids[i] : "";
        const auto named = std::ranges::find(found.gpus, id, &GpuDevice::uuid);
        if (named != found.gpus.end()) {
            positions.push_back(static_cast<std::size_t>(named - found.gpus.begin()));
            continue;
        }
        if (id.starts_with("MIG-")) return fail("its MIG slice is newer than sjoule's last look at the node");
        const auto position = find_by_index(found, order, allocation.indices[i]);
        if (!position) return fail(position.error());
        positions.push_back(*position);
    }
    return positions;
}

double fraction_in_shards(const Discovery& found, const GpuAllocation& allocation, std::size_t gpu, int shards) {
    if (shards <= 0) return 1;
    const auto all = shards_of_gpu(read_gres_conf(allocation).value_or(std::nullopt).value_or(""),
                                   read_slurm_conf(allocation.slurm_conf), allocation.node,
                                   address_of(found.gpus.at(gpu)), found.gpus.size());
    return all ? std::min(1.0, shards / static_cast<double>(allocation.indices.size()) / *all) : 1;
}

}  // namespace sjoule
