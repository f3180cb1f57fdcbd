#include "measure/sensors/nvml_api.hpp"

#include <dlfcn.h>

namespace sjoule::nvml {
namespace {

template <class... Arguments>
void find_symbol(void* library, const char* name, Function<Arguments...>& function) {
    function.address = reinterpret_cast<Status (*)(Arguments...)>(dlsym(library, name));
}

Api find_functions(void* shared) {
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
    find_symbol(shared, "nvmlDeviceGetClockInfo", api.megahertz);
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
    return api;
}

}  // namespace

Result<std::unique_ptr<Session>> Session::open(const std::string& library) {
    void* shared = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (shared == nullptr) return nullptr;
    auto session = std::make_unique<Session>(shared);
    Function<> init;
    find_symbol(shared, "nvmlInit_v2", init);
    if (const Status status = init(); status != success) return fail(describe(status));
    find_symbol(shared, "nvmlShutdown", session->shut_down_);
    session->api_ = find_functions(shared);
    return session;
}

Session::~Session() {
    for (GpmSample sample : samples_) api_.gpm_free(sample);
    shut_down_();
    // After an upgrade of the driver, only the new library works.
    dlclose(library_);
}

GpmSample Session::allocate_sample() {
    GpmSample sample = nullptr;
    if (api_.gpm_allocate(&sample) != success) return nullptr;
    const std::scoped_lock lock{mutex_};
    return samples_.emplace_back(sample);
}

std::string describe(Status status) {
    switch (status) {
        case not_supported:
            return "not supported";
        case 4:
            return "no permission";
        case 6:
            return "the driver no longer lists it";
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
