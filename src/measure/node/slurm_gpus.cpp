#include "measure/node/slurm_gpus.hpp"

#include "core/model/ranges.hpp"
#include "core/model/text.hpp"
#include "slurm/conf/conf_text.hpp"
#include "slurm/conf/gpu_order.hpp"

namespace sjoule {
namespace {

Result<std::optional<std::string>> read_gres_conf(const GpuAllocation& allocation) {
    const std::string path =
        allocation.gres_conf.empty() ? find_conf("gres.conf", allocation.slurm_conf) : allocation.gres_conf;
    if (path.empty()) return std::optional<std::string>{};
    return read_conf(path).map([](const std::string& text) { return std::optional{text}; });
}

GpuAddress address_of(const GpuDevice& gpu) { return {gpu.files, gpu.pci_address, gpu.model}; }

using Order = Result<std::vector<std::optional<std::size_t>>>;

Order slurms_order(const Discovery& found, const GpuAllocation& allocation) {
    const std::vector<GpuAddress> addresses = to_vector(found.gpus, address_of);
    return read_gres_conf(allocation).and_then([&](const auto& gres_conf) {
        return slurm_gpu_order({gres_conf, read_slurm_conf(allocation)}, allocation.node, addresses,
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

std::string read_slurm_conf(const GpuAllocation& allocation) {
    return read_conf(allocation.slurm_conf.empty() ? find_conf("slurm.conf", "") : allocation.slurm_conf).value_or("");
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
    const auto all =
        shards_of_gpu(read_gres_conf(allocation).value_or(std::nullopt).value_or(""), read_slurm_conf(allocation),
                      allocation.node, address_of(found.gpus.at(gpu)), found.gpus.size());
    return all ? std::min(1.0, shards / static_cast<double>(allocation.indices.size()) / *all) : 1;
}

}  // namespace sjoule
