#pragma once

#include <dlfcn.h>

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/model/result.hpp"

// The few parts of NVML's C interface that we use, so that the build needs no NVIDIA header.
namespace sjoule::nvml {

using Status = int;
constexpr Status success = 0;
constexpr Status not_supported = 3;
constexpr Status not_found = 6;
constexpr Status function_not_found = 13;

using Device = struct OpaqueDevice*;

struct Utilization {
    unsigned gpu;
    unsigned memory;
};

constexpr unsigned die_sensor = 0;  // NVML_TEMPERATURE_GPU
constexpr unsigned sm_clock = 1;    // NVML_CLOCK_SM

constexpr int utilization_samples = 1;
constexpr int unsigned_value = 1;

struct Sample {
    std::uint64_t microseconds;
    unsigned value;  // The start of a union of 8 bytes.
};

struct Memory {
    std::uint64_t total;
    std::uint64_t free;
    std::uint64_t used;
};

// Unlike the first version, it does not count the driver's reserve as used.
struct MemoryV2 {
    unsigned version = 0x02000028;
    std::uint64_t total = 0;
    std::uint64_t reserved = 0;
    std::uint64_t free = 0;
    std::uint64_t used = 0;
};

struct PciInfo {
    std::array<char, 16> legacy_bus_id;
    unsigned domain;
    unsigned bus;
    unsigned device;
    unsigned device_id;
    unsigned subsystem_id;
    std::array<char, 32> bus_id;
};

// The entry of the unsuffixed process list. Drivers have disagreed on the size of the later ones.
struct Process {
    unsigned pid;
    std::uint64_t used_memory;
};

struct ProcessSample {
    unsigned pid;
    std::uint64_t microseconds;
    unsigned sm_percent;
    std::array<unsigned, 3> other_percents;
};

struct SliceAttributes {
    unsigned multiprocessors;
    std::array<unsigned, 5> shared_engines;
    unsigned gpu_instance_slices;
    unsigned compute_instance_slices;
    std::uint64_t memory_mib;
};

using GpmSample = struct OpaqueGpmSample*;
constexpr unsigned gpm_sm_activity = 2;

struct GpmSupport {
    unsigned version = 1;
    unsigned supported = 0;
};

struct GpmMetric {
    unsigned id;
    Status status;
    double value;
    std::array<char*, 3> names;
};

// The array's length has grown with each header, and a library may touch as much as it was built for.
struct GpmRequest {
    unsigned version = 1;
    unsigned count = 0;
    GpmSample before = nullptr;
    GpmSample after = nullptr;
    std::array<GpmMetric, 1024> metrics{};
};

// Calling one that this driver lacks gives function_not_found.
template <class... Arguments>
struct Function {
    using Address = Status (*)(Arguments...);
    Address address = nullptr;

    Function() = default;
    Function(void* library, const char* name)
        : address{reinterpret_cast<Address>(library != nullptr ? dlsym(library, name) : nullptr)} {}
    Status operator()(Arguments... arguments) const { return address ? address(arguments...) : function_not_found; }
};

struct Api {
    void* library = nullptr;

    Function<unsigned*> count{library, "nvmlDeviceGetCount_v2"};
    Function<unsigned, Device*> handle{library, "nvmlDeviceGetHandleByIndex_v2"};
    Function<Device, char*, unsigned> uuid{library, "nvmlDeviceGetUUID"};
    Function<Device, char*, unsigned> name{library, "nvmlDeviceGetName"};
    Function<Device, unsigned*> minor_number{library, "nvmlDeviceGetMinorNumber"};
    Function<Device, PciInfo*> pci_info{library, "nvmlDeviceGetPciInfo_v3"};
    Function<Device, unsigned*> limit_milliwatts{library, "nvmlDeviceGetEnforcedPowerLimit"};
    Function<Device, unsigned*, unsigned*> mig_mode{library, "nvmlDeviceGetMigMode"};
    Function<Device, std::uint64_t*> energy_millijoules{library, "nvmlDeviceGetTotalEnergyConsumption"};
    Function<Device, unsigned*> power_milliwatts{library, "nvmlDeviceGetPowerUsage"};
    Function<Device, Utilization*> utilization{library, "nvmlDeviceGetUtilizationRates"};
    Function<Device, int, std::uint64_t, int*, unsigned*, Sample*> samples{library, "nvmlDeviceGetSamples"};
    Function<Device, Memory*> memory{library, "nvmlDeviceGetMemoryInfo"};
    Function<Device, MemoryV2*> memory_v2{library, "nvmlDeviceGetMemoryInfo_v2"};
    Function<Device, unsigned*, Process*> processes{library, "nvmlDeviceGetComputeRunningProcesses"};
    Function<Device, ProcessSample*, unsigned*, std::uint64_t> process_samples{library,
                                                                               "nvmlDeviceGetProcessUtilization"};
    Function<const char*, Device*> handle_by_uuid{library, "nvmlDeviceGetHandleByUUID"};
    Function<Device, unsigned, unsigned*> celsius{library, "nvmlDeviceGetTemperature"};
    Function<Device, unsigned, unsigned*> megahertz{library, "nvmlDeviceGetClockInfo"};
    Function<Device, unsigned*> most_slices{library, "nvmlDeviceGetMaxMigDeviceCount"};
    Function<Device, unsigned, Device*> slice{library, "nvmlDeviceGetMigDeviceHandleByIndex"};
    Function<Device, SliceAttributes*> slice_attributes{library, "nvmlDeviceGetAttributes_v2"};
    Function<Device, unsigned*> gpu_instance{library, "nvmlDeviceGetGpuInstanceId"};
    Function<Device, GpmSupport*> gpm_support{library, "nvmlGpmQueryDeviceSupport"};
    Function<GpmSample*> gpm_allocate{library, "nvmlGpmSampleAlloc"};
    Function<GpmSample> gpm_free{library, "nvmlGpmSampleFree"};
    Function<Device, GpmSample> gpm_sample{library, "nvmlGpmSampleGet"};
    Function<Device, unsigned, GpmSample> gpm_sample_slice{library, "nvmlGpmMigSampleGet"};
    Function<GpmRequest*> gpm_compare{library, "nvmlGpmMetricsGet"};
};

// The library, loaded and initialised. It holds every GPU open for as long as it exists.
class Session {
public:
    // Null when the library is not installed.
    static Result<std::unique_ptr<Session>> open(const std::string& library);
    explicit Session(void* library) : library_{library} {}
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session();

    [[nodiscard]] const Api& api() const { return api_; }
    // It lasts as long as the session. Null if there is none to be had.
    GpmSample allocate_sample();

private:
    void* library_;
    Api api_;
    Function<> shut_down_;
    std::mutex mutex_;
    std::vector<GpmSample> samples_;
};

std::string describe(Status status);

}  // namespace sjoule::nvml
