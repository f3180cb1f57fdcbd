#include "sensors/nvml_api.hpp"

#include "system/shared_library.hpp"

namespace sjoule::nvml {
namespace {

template <class... Arguments>
void find_symbol(SharedLibrary& library, const char* name, Function<Arguments...>& function) {
    function.address = library.find<Status (*)(Arguments...)>(name);
}

}  // namespace

Result<std::optional<Api>> load(const std::string& library) {
    SharedLibrary shared{library.c_str()};
    if (!shared.complete()) return std::optional<Api>{};
    Function<> init;
    find_symbol(shared, "nvmlInit_v2", init);
    if (const Status status = init(); status != success) return fail(describe(status));
    Api api;
    find_symbol(shared, "nvmlDeviceGetCount_v2", api.count);
    find_symbol(shared, "nvmlDeviceGetHandleByIndex_v2", api.handle);
    find_symbol(shared, "nvmlDeviceGetUUID", api.uuid);
    find_symbol(shared, "nvmlDeviceGetName", api.name);
    find_symbol(shared, "nvmlDeviceGetMinorNumber", api.minor_number);
    find_symbol(shared, "nvmlDeviceGetPciInfo_v3", api.pci_info);
    find_symbol(shared, "nvmlDeviceGetEnforcedPowerLimit", api.limit_milliwatts);
    find_symbol(shared, "nvmlDeviceGetMigMode", api.mig_mode);
    find_symbol(shared, "nvmlDeviceGetTotalEnergyConsumption", api.energy_millijoules);
    find_symbol(shared, "nvmlDeviceGetPowerUsage", api.power_milliwatts);
    find_symbol(shared, "nvmlDeviceGetUtilizationRates", api.utilization);
    find_symbol(shared, "nvmlDeviceGetSamples", api.samples);
    find_symbol(shared, "nvmlDeviceGetMemoryInfo", api.memory);
    find_symbol(shared, "nvmlDeviceGetMemoryInfo_v2", api.memory_v2);
    find_symbol(shared, "nvmlDeviceGetComputeRunningProcesses", api.processes);
    find_symbol(shared, "nvmlDeviceGetHandleByUUID", api.handle_by_uuid);
    find_symbol(shared, "nvmlDeviceGetTemperature", api.celsius);
    find_symbol(shared, "nvmlDeviceGetMaxMigDeviceCount", api.most_slices);
    find_symbol(shared, "nvmlDeviceGetMigDeviceHandleByIndex", api.slice);
    find_symbol(shared, "nvmlDeviceGetAttributes_v2", api.slice_attributes);
    find_symbol(shared, "nvmlDeviceGetGpuInstanceId", api.gpu_instance);
    find_symbol(shared, "nvmlGpmQueryDeviceSupport", api.gpm_support);
    find_symbol(shared, "nvmlGpmSampleAlloc", api.gpm_allocate);
    find_symbol(shared, "nvmlGpmSampleFree", api.gpm_free);
    find_symbol(shared, "nvmlGpmSampleGet", api.gpm_sample);
    find_symbol(shared, "nvmlGpmMigSampleGet", api.gpm_sample_slice);
    find_symbol(shared, "nvmlGpmMetricsGet", api.gpm_compare);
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
