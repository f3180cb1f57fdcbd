#include "measure/sensors/nvml_driver.hpp"

#include <fmt/core.h>

#include <set>
#include <thread>

namespace sjoule {
namespace {

std::string query_text(const nvml::Function<nvml::Device, char*, unsigned>& function, nvml::Device device) {
    std::array<char, 97> buffer{};
    return function(device, buffer.data(), buffer.size() - 1) == nvml::success ? buffer.data() : "";
}

GpuDevice describe_board(const nvml::Api& api, nvml::Device board, const std::string& uuid) {
    GpuDevice gpu;
    gpu.uuid = gpu.meter = uuid;
    gpu.model = query_text(api.name, board);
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
        slice.uuid = query_text(api.uuid, handle);
        if (auto name = query_text(api.name, handle); !name.empty()) slice.model = std::move(name);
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
        const std::string uuid = status == nvml::success ? query_text(api.uuid, device) : "";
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

NvmlDriver::NvmlDriver(std::string library) : library_{std::move(library)}, inventory_{open()} {}

NvmlInventory NvmlDriver::open() {
    held_ = true;
    auto opened = nvml::Session::open(library_);
    if (opened) session_ = std::move(*opened);
    held_ = session_ != nullptr;
    ++opening_;
    if (session_) return list_nvml_boards(session_->api());
    failure_ = opened ? "libnvidia-ml.so.1 is not installed" : "NVML did not start: " + opened.error().message;
    return {!opened, 0, {}, opened ? "" : failure_};
}

void NvmlDriver::open_or_close() {
    const std::scoped_lock one_at_a_time{changing_};
    // Whoever comes second to open it must not wait for readings, of which one may hang.
    if (allowed_ && session_) return;
    const std::unique_lock lock{mutex_};
    if (!allowed_) {
        session_.reset();
        failure_ = "NVML is closed";
        held_ = false;
    } else if (!session_ && open().adds_to(inventory_)) {
        outdated_ = true;
    }
}

Result<NvmlDriver::Access> NvmlDriver::access() {
    std::shared_lock lock{mutex_};
    if (!session_ && allowed_) {
        lock.unlock();
        open_or_close();
        lock.lock();
    }
    if (!session_) return fail(failure_);
    return Access{std::move(lock), session_.get(), opening_};
}

void NvmlDriver::allow(bool allowed) {
    if (allowed_.exchange(allowed) == allowed) return;
    // A node with no NVIDIA GPU needs no thread.
    if (!allowed && !held_ && inventory_.boards.empty()) return;
    if (following_.exchange(true)) return;
    std::thread{[self = shared_from_this()] {
        for (bool again = true; again;) {
            const bool followed = self->allowed_;
            self->open_or_close();
            self->following_ = false;
            again =
                (followed != self->allowed_ || (self->held_ && !self->allowed_)) && !self->following_.exchange(true);
        }
    }}.detach();
}

}  // namespace sjoule
