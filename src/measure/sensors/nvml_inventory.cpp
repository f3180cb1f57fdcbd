#include "measure/sensors/nvml_inventory.hpp"

#include <fmt/core.h>

#include <set>

namespace sjoule {
namespace {

std::string text_of(const nvml::Function<nvml::Device, char*, unsigned>& function, nvml::Device device) {
    std::array<char, 97> buffer{};
    return function(device, buffer.data(), buffer.size() - 1) == nvml::success ? buffer.data() : "";
}

GpuDevice describe_board(const nvml::Api& api, nvml::Device board, const std::string& uuid) {
    GpuDevice gpu;
    gpu.uuid = gpu.meter = uuid;
    gpu.model = text_of(api.name, board);
    unsigned minor = 0;
    gpu.files = {api.minor_number(board, &minor) == nvml::success ? fmt::format("nvidia{}", minor) : "nvidia"};
    if (nvml::PciInfo pci{}; api.pci_info(board, &pci) == nvml::success) {
        gpu.pci_address = fmt::format("{:08x}:{:02x}:{:02x}", pci.domain, pci.bus, pci.device);
    }
    if (unsigned limit = 0; api.limit_milliwatts(board, &limit) == nvml::success) gpu.limit_watts = limit / 1000.0;
    return gpu;
}

// Its MIG slices, or else the board itself.
std::vector<GpuDevice> devices_of(const nvml::Api& api, nvml::Device board, const GpuDevice& whole) {
    std::vector<GpuDevice> devices;
    unsigned sliced = 0;
    unsigned pending = 0;
    unsigned most = 0;
    if (api.mig_mode(board, &sliced, &pending) == nvml::success && sliced != 0) api.most_slices(board, &most);
    for (unsigned index = 0; index < most; ++index) {
        nvml::Device handle = nullptr;
        nvml::SliceAttributes size{};
        if (api.slice(board, index, &handle) != nvml::success) continue;
        if (api.slice_attributes(handle, &size) != nvml::success) continue;
        GpuDevice slice = whole;
        slice.uuid = text_of(api.uuid, handle);
        if (auto name = text_of(api.name, handle); !name.empty()) slice.model = std::move(name);
        slice.share = static_cast<double>(size.compute_instance_slices) / most;
        slice.files.clear();
        devices.push_back(std::move(slice));
    }
    if (devices.empty()) devices.push_back(whole);
    return devices;
}

std::set<std::pair<std::string, std::vector<std::string>>> uuids_and_files(const NvmlInventory& inventory) {
    std::set<std::pair<std::string, std::vector<std::string>>> all;
    for (const NvmlBoard& board : inventory.boards) {
        for (const GpuDevice& gpu : board.devices) all.emplace(gpu.uuid, gpu.files);
    }
    return all;
}

}  // namespace

bool NvmlInventory::adds_to(const NvmlInventory& other) const {
    return !std::ranges::includes(uuids_and_files(other), uuids_and_files(*this));
}

NvmlInventory list_nvml_boards(const nvml::Api& api) {
    NvmlInventory inventory;
    if (api.count(&inventory.count) != nvml::success) inventory.count = 0;
    for (unsigned index = 0; index < inventory.count; ++index) {
        nvml::Device device = nullptr;
        const nvml::Status status = api.handle(index, &device);
        const std::string uuid = status == nvml::success ? text_of(api.uuid, device) : "";
        if (uuid.empty()) {
            inventory.fault = fmt::format("NVML cannot open its GPU {}: {}", index, nvml::describe(status));
            continue;
        }
        const GpuDevice whole = describe_board(api, device, uuid);
        std::uint64_t millijoules = 0;
        unsigned milliwatts = 0;
        inventory.boards.push_back({index, whole, devices_of(api, device, whole),
                                    api.energy_millijoules(device, &millijoules) == nvml::success,
                                    api.power_milliwatts(device, &milliwatts) == nvml::success});
    }
    return inventory;
}

}  // namespace sjoule
