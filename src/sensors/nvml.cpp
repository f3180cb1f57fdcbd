#include "sensors/nvml.hpp"

#include <fmt/core.h>

#include "sensors/nvml_api.hpp"
#include "sensors/power_model.hpp"
#include "system/clock.hpp"

namespace sjoule {
namespace {

enum class Method : std::uint8_t { counter, power, model };

class NvmlGpu final : public Meter {
public:
    NvmlGpu(MeterInfo info, const nvml::Api& api, nvml::Device device, Method method, PowerRange range, bool list_pids)
        : Meter{std::move(info)}, api_{api}, device_{device}, method_{method}, range_{range}, list_pids_{list_pids} {}

    Result<Reading> read() override {
        Reading reading;
        reading.gpu = activity();
        nvml::Status status = nvml::not_supported;
        if (method_ == Method::counter) {
            std::uint64_t millijoules = 0;
            status = api_.energy_millijoules(device_, &millijoules);
            reading.counter = Microjoules{static_cast<std::int64_t>(millijoules * 1000)};
        } else if (method_ == Method::power) {
            unsigned milliwatts = 0;
            status = api_.power_milliwatts(device_, &milliwatts);
            reading.watts = milliwatts / 1000.0;
        } else if (reading.gpu.utilization) {
            status = nvml::success;
            reading.watts = range_.idle_watts + (range_.peak_watts - range_.idle_watts) * *reading.gpu.utilization;
        }
        if (status != nvml::success) return fail("cannot read " + info().name + ": " + nvml::describe(status));
        reading.at = mono_now();
        return reading;
    }

private:
    [[nodiscard]] GpuActivity activity() const {
        GpuActivity activity;
        if (nvml::Utilization rates{}; api_.utilization(device_, &rates) == nvml::success && rates.gpu <= 100) {
            activity.utilization = rates.gpu / 100.0;
        }
        if (nvml::MemoryV2 memory; api_.memory_v2(device_, &memory) == nvml::success) {
            activity.memory_bytes = static_cast<std::int64_t>(memory.used);
        } else if (nvml::Memory old{}; api_.memory(device_, &old) == nvml::success) {
            activity.memory_bytes = static_cast<std::int64_t>(old.used);
        }
        if (list_pids_) activity.pids = pids();
        return activity;
    }

    [[nodiscard]] std::optional<std::vector<int>> pids() const {
        std::vector<nvml::Process> processes(1024);
        // Half the room is kept back, in case a driver writes longer entries than it should.
        auto count = static_cast<unsigned>(processes.size() / 2);
        if (api_.processes(device_, &count, processes.data()) != nvml::success) return std::nullopt;
        std::vector<int> pids;
        for (std::size_t i = 0; i < count && i < processes.size(); ++i)
            pids.push_back(static_cast<int>(processes[i].pid));
        return pids;
    }

    nvml::Api api_;
    nvml::Device device_;
    Method method_;
    PowerRange range_;
    bool list_pids_;
};

std::string text_of(const nvml::Function<nvml::Device, char*, unsigned>& function, nvml::Device device) {
    std::array<char, 97> buffer{};
    return function(device, buffer.data(), buffer.size() - 1) == nvml::success ? buffer.data() : "";
}

GpuDevice describe(const nvml::Api& api, nvml::Device device) {
    GpuDevice gpu;
    gpu.uuid = text_of(api.uuid, device);
    gpu.model = text_of(api.name, device);
    if (unsigned minor = 0; api.minor_number(device, &minor) == nvml::success) gpu.minor = static_cast<int>(minor);
    if (nvml::PciInfo pci{}; api.pci_info(device, &pci) == nvml::success) {
        gpu.pci_address = fmt::format("{:08x}:{:02x}:{:02x}", pci.domain, pci.bus, pci.device);
    }
    if (unsigned limit = 0; api.limit_milliwatts(device, &limit) == nvml::success) gpu.limit_watts = limit / 1000.0;
    unsigned current = 0;
    unsigned pending = 0;
    gpu.partitioned = api.mig_mode(device, &current, &pending) == nvml::success && current != 0;
    return gpu;
}

Method best_method(const nvml::Api& api, nvml::Device device, const GpuDevice& gpu) {
    // A GH200's counter has been seen to cover the whole module, CPU included. Its power reading does not.
    const bool module_wide = gpu.model.find("GH200") != std::string::npos;
    std::uint64_t millijoules = 0;
    if (!module_wide && api.energy_millijoules(device, &millijoules) == nvml::success) return Method::counter;
    unsigned milliwatts = 0;
    return api.power_milliwatts(device, &milliwatts) == nvml::success ? Method::power : Method::model;
}

}  // namespace

void discover_nvml(const Surroundings& surroundings, Discovery& found) {
    const auto loaded = nvml::load(surroundings.nvml_library);
    if (!loaded) {
        found.gpu_fault = "NVML did not start: " + loaded.error().message;
        return;
    }
    if (!*loaded) return;
    const nvml::Api& api = **loaded;
    unsigned count = 0;
    if (api.count(&count) != nvml::success) count = 0;
    for (unsigned index = 0; index < count; ++index) {
        nvml::Device device = nullptr;
        const nvml::Status status = api.handle(index, &device);
        const GpuDevice gpu = status == nvml::success ? describe(api, device) : GpuDevice{};
        if (gpu.uuid.empty()) {
            found.gpu_fault = fmt::format("NVML cannot open its GPU {}: {}", index, nvml::describe(status));
            continue;
        }
        const Method method = best_method(api, device, gpu);
        const PowerRange range = gpu_power_range(gpu, surroundings.power);
        MeterInfo info;
        info.name = gpu.uuid;
        info.source = method == Method::model ? "GPU model" : "NVML";
        info.part = Part::gpu;
        info.idle_watts = range.idle_watts;
        info.modelled = method == Method::model;
        info.can_block = true;
        found.meters.push_back(std::make_shared<NvmlGpu>(info, api, device, method, range, surroundings.list_gpu_pids));
        found.gpus.push_back(gpu);
    }
}

}  // namespace sjoule
