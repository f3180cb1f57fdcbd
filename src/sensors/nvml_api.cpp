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
        case 18:
            return "the library does not match the driver";
        default:
            return "NVML error " + std::to_string(status);
    }
}

}  // namespace sjoule::nvml
