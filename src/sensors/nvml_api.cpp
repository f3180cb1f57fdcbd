#include "sensors/nvml_api.hpp"

#include <dlfcn.h>

namespace sjoule::nvml {
namespace {

template <class... Arguments>
void find_symbol(void* library, const char* name, Function<Arguments...>& function) {
    function.address = reinterpret_cast<Status (*)(Arguments...)>(dlsym(library, name));
}

}  // namespace

Result<std::optional<Api>> load(const std::string& library) {
    void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle == nullptr) return std::optional<Api>{};
    Function<> init;
    find_symbol(handle, "nvmlInit_v2", init);
    if (const Status status = init(); status != success) return fail(describe(status));
    Api api;
    find_symbol(handle, "nvmlDeviceGetCount_v2", api.count);
    find_symbol(handle, "nvmlDeviceGetHandleByIndex_v2", api.handle);
    find_symbol(handle, "nvmlDeviceGetUUID", api.uuid);
    find_symbol(handle, "nvmlDeviceGetName", api.name);
    find_symbol(handle, "nvmlDeviceGetMinorNumber", api.minor_number);
    find_symbol(handle, "nvmlDeviceGetPciInfo_v3", api.pci_info);
    find_symbol(handle, "nvmlDeviceGetEnforcedPowerLimit", api.limit_milliwatts);
    find_symbol(handle, "nvmlDeviceGetMigMode", api.mig_mode);
    find_symbol(handle, "nvmlDeviceGetTotalEnergyConsumption", api.energy_millijoules);
    find_symbol(handle, "nvmlDeviceGetPowerUsage", api.power_milliwatts);
    find_symbol(handle, "nvmlDeviceGetUtilizationRates", api.utilization);
    find_symbol(handle, "nvmlDeviceGetMemoryInfo", api.memory);
    find_symbol(handle, "nvmlDeviceGetMemoryInfo_v2", api.memory_v2);
    find_symbol(handle, "nvmlDeviceGetComputeRunningProcesses", api.processes);
    find_symbol(handle, "nvmlDeviceGetHandleByUUID", api.handle_by_uuid);
    find_symbol(handle, "nvmlDeviceGetTemperature", api.celsius);
    find_symbol(handle, "nvmlDeviceGetMaxMigDeviceCount", api.most_slices);
    find_symbol(handle, "nvmlDeviceGetMigDeviceHandleByIndex", api.slice);
    find_symbol(handle, "nvmlDeviceGetAttributes_v2", api.slice_attributes);
    find_symbol(handle, "nvmlDeviceGetGpuInstanceId", api.gpu_instance);
    find_symbol(handle, "nvmlGpmQueryDeviceSupport", api.gpm_support);
    find_symbol(handle, "nvmlGpmSampleAlloc", api.gpm_allocate);
    find_symbol(handle, "nvmlGpmSampleFree", api.gpm_free);
    find_symbol(handle, "nvmlGpmSampleGet", api.gpm_sample);
    find_symbol(handle, "nvmlGpmMigSampleGet", api.gpm_sample_slice);
    find_symbol(handle, "nvmlGpmMetricsGet", api.gpm_compare);
    return std::optional{api};
}

std::string describe(Status status) {
    switch (status) {
        case not_supported:
            return "not supported";
        case 4:
            return "no permission";
        case 9:
            return "the driver is not loaded";
        case 15:
            return "the GPU has fallen off the bus";
        case 16:
            return "the GPU needs a reset";
        case 18:
            return "the library does not match the driver";
        default:
            return "NVML error " + std::to_string(status);
    }
}

}  // namespace sjoule::nvml
