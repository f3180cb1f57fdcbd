// A stand-in for libnvidia-ml.so.1. GPU N is the file $SJOULE_SYSROOT/gpus/N, of "key value" lines.
// A value that the file lacks is "not supported", and `status` makes every reading fail with that code.
// Its MIG slice K is the file N.K.
// Its settings are the files nvidiaMINOR.clock_mhz, which holds "default" or a number, and nvidiaMINOR.limit_mw.
// `write_status` makes every change fail with that code, and with `ignores_writes` a change succeeds and does nothing.
// Like the real one, it holds all the GPUs from the first nvmlInit to the last nvmlShutdown: here, that folder is open.
#include <algorithm>
#include <atomic>
#include <cstdio>
#include <mutex>
#include <thread>

#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/file.hpp"
#include "measure/sensors/nvml_api.hpp"

struct sjoule::nvml::OpaqueGpmSample {
    MonoTime at;
    double percent = 0;
};

namespace {

using namespace sjoule;
using nvml::Device;
using nvml::Status;

constexpr Status uninitialized = 1;
constexpr Status invalid_argument = 2;
constexpr Status no_permission = 4;
using nvml::not_found;
constexpr Status insufficient_size = 7;
constexpr Status version_mismatch = 25;
constexpr unsigned most_gpus = 16;
constexpr unsigned most_slices = 7;
std::array<char, std::size_t{most_gpus} * (most_slices + 1)> handles;

std::mutex init_mutex;
std::atomic<int> inits = 0;
Descriptor held_gpus;

std::ptrdiff_t position_of(Device device) { return reinterpret_cast<char*>(device) - handles.data(); }
Device device_at(std::size_t position) { return reinterpret_cast<Device>(&handles.at(position)); }

std::string path_of(std::ptrdiff_t index) {
    const std::string slice = index < most_gpus ? "" : "." + std::to_string(index / most_gpus - 1);
    return environment("SJOULE_SYSROOT").value_or("") + "/gpus/" + std::to_string(index % most_gpus) + slice;
}

std::string state_of(Device device) {
    if (inits == 0) return "status 1\n";
    const std::string path = path_of(position_of(device));
    while (exists(path + ".hung")) std::this_thread::sleep_for(5ms);
    return read_file(path).value_or("");
}

template <class Number>
Status get(Device device, const char* key, Number* into) {
    const std::string state = state_of(device);
    if (const auto status = keyed_integer(state, "status")) return static_cast<Status>(*status);
    const auto value = keyed_integer(state, key);
    if (value) *into = static_cast<Number>(*value);
    return value ? nvml::success : nvml::not_supported;
}

Status get_text(Device device, const std::string& key, char* into, unsigned size) {
    const std::string state = "\n" + state_of(device);
    const auto line = state.find("\n" + key + " ");
    if (line == std::string::npos) return nvml::not_supported;
    const auto start = line + key.size() + 2;
    std::snprintf(into, size, "%s", state.substr(start, state.find('\n', start) - start).c_str());
    return nvml::success;
}

std::string setting_file(Device device, const char* name) {
    const auto minor = keyed_integer(state_of(device), "minor").value_or(-1);
    return parent_of(path_of(0)) + "/nvidia" + std::to_string(minor) + "." + name;
}

Status change_setting(Device device, const char* name, const std::string& value) {
    const std::string state = state_of(device);
    for (const char* key : {"status", "write_status"}) {
        if (const auto status = keyed_integer(state, key)) return static_cast<Status>(*status);
    }
    const std::string path = setting_file(device, name);
    if (!exists(path)) return nvml::not_supported;
    if (keyed_integer(state, "ignores_writes")) return nvml::success;
    return replace_file(path, value + "\n", 0644) ? nvml::success : no_permission;
}

// From the highest down, as the real one lists them.
std::vector<unsigned> supported_clocks(Device device) {
    unsigned highest = 0;
    get(device, "max_mhz", &highest);
    std::vector<unsigned> clocks;
    for (unsigned mhz = highest; mhz >= 210; mhz -= 15) clocks.push_back(mhz);
    return clocks;
}

}  // namespace

extern "C" {

Status nvmlInit_v2() {
    const std::string folder = parent_of(path_of(0));
    if (const auto status = read_integer(folder + "/init").value_or(0); status != 0) return static_cast<Status>(status);
    const std::scoped_lock lock{init_mutex};
    if (inits++ == 0) held_gpus = open_to_read(folder);
    return nvml::success;
}

// It takes the milliseconds in the file `shutdown_ms`, as the real one takes time without persistence mode.
Status nvmlShutdown() {
    std::this_thread::sleep_for(1ms * read_integer(parent_of(path_of(0)) + "/shutdown_ms").value_or(0));
    const std::scoped_lock lock{init_mutex};
    if (inits > 0) --inits;
    if (inits == 0) held_gpus = {};
    return nvml::success;
}

Status nvmlDeviceGetCount_v2(unsigned* count) {
    if (inits == 0) return uninitialized;
    for (*count = 0; *count < most_gpus && exists(path_of(*count));) ++*count;
    return nvml::success;
}

Status nvmlDeviceGetHandleByIndex_v2(unsigned index, Device* device) {
    *device = device_at(index);
    return static_cast<Status>(keyed_integer(state_of(*device), "status").value_or(nvml::success));
}

Status nvmlDeviceGetUUID(Device device, char* text, unsigned size) { return get_text(device, "uuid", text, size); }
Status nvmlDeviceGetName(Device device, char* text, unsigned size) { return get_text(device, "name", text, size); }
Status nvmlDeviceGetMinorNumber(Device device, unsigned* minor) { return get(device, "minor", minor); }
Status nvmlDeviceGetPciInfo_v3(Device device, nvml::PciInfo* pci) { return get(device, "bus", &pci->bus); }
Status nvmlDeviceGetEnforcedPowerLimit(Device device, unsigned* limit) { return get(device, "limit_mw", limit); }
Status nvmlDeviceGetMigMode(Device device, unsigned* current, unsigned*) { return get(device, "mig", current); }
Status nvmlDeviceGetPowerUsage(Device device, unsigned* power) { return get(device, "power_mw", power); }

Status nvmlDeviceGetTotalEnergyConsumption(Device device, std::uint64_t* energy) {
    return get(device, "energy_mj", energy);
}

Status nvmlDeviceGetUtilizationRates(Device device, nvml::Utilization* rates) {
    return get(device, "busy_percent", &rates->gpu);
}

// Its samples of utilisation are in a file of their own, N.samples, of "MICROSECONDS PERCENT" lines.
Status nvmlDeviceGetSamples(Device device, int kind, std::uint64_t last_seen, int* type, unsigned* count,
                            nvml::Sample* samples) {
    if (const auto status = keyed_integer(state_of(device), "status")) return static_cast<Status>(*status);
    if (count == nullptr || (samples != nullptr && *count == 0)) return invalid_argument;
    const auto file = read_file(path_of(position_of(device)) + ".samples");
    if (kind != 1 || !file) return nvml::not_supported;
    *type = 1;
    const unsigned room = std::exchange(*count, 0);
    for (const auto line : split(*file, '\n')) {
        const auto fields = words(line);
        const std::uint64_t stamp = fields.size() == 2 ? parse_integer<std::uint64_t>(fields[0]).value_or(0) : 0;
        if (stamp <= last_seen || (samples != nullptr && *count == room)) continue;
        if (samples != nullptr) samples[*count] = {stamp, parse_integer<unsigned>(fields[1]).value_or(0)};
        ++*count;
    }
    return *count == 0 ? not_found : nvml::success;
}

Status nvmlDeviceGetMemoryInfo_v2(Device device, nvml::MemoryV2* memory) {
    if (memory->version != (sizeof *memory | (2U << 24U))) return version_mismatch;
    return get(device, "memory_bytes", &memory->used);
}

// The numbers in these are those of NVIDIA's nvml.h, and are not taken from our own header.
Status nvmlDeviceGetTemperature(Device device, unsigned sensor, unsigned* degrees) {
    return sensor == 0 ? get(device, "celsius", degrees) : invalid_argument;
}

Status nvmlDeviceGetClockInfo(Device device, unsigned domain, unsigned* megahertz) {
    return domain == 1 ? get(device, "sm_mhz", megahertz) : nvml::not_supported;
}

Status nvmlDeviceGetMaxClockInfo(Device device, unsigned domain, unsigned* megahertz) {
    return domain == 0 ? get(device, "max_mhz", megahertz) : nvml::not_supported;
}

Status nvmlDeviceGetDefaultApplicationsClock(Device device, unsigned domain, unsigned* megahertz) {
    if (domain != 0 && domain != 2) return nvml::not_supported;
    return get(device, domain == 0 ? "default_mhz" : "memory_mhz", megahertz);
}

Status nvmlDeviceGetApplicationsClock(Device device, unsigned domain, unsigned* megahertz) {
    const Status status = nvmlDeviceGetDefaultApplicationsClock(device, domain, megahertz);
    if (status != nvml::success || domain != 0) return status;
    *megahertz = static_cast<unsigned>(read_integer(setting_file(device, "clock_mhz")).value_or(*megahertz));
    return status;
}

Status nvmlDeviceGetSupportedGraphicsClocks(Device device, unsigned memory_mhz, unsigned* count, unsigned* megahertz) {
    if (memory_mhz != keyed_integer(state_of(device), "memory_mhz")) return not_found;
    const auto clocks = supported_clocks(device);
    if (std::exchange(*count, static_cast<unsigned>(clocks.size())) < clocks.size()) return insufficient_size;
    std::ranges::copy(clocks, megahertz);
    return nvml::success;
}

// It knows one reason, which is that application clocks have been set.
Status nvmlDeviceGetCurrentClocksThrottleReasons(Device device, std::uint64_t* reasons) {
    *reasons = read_integer(setting_file(device, "clock_mhz")) ? 2 : 0;
    return nvml::success;
}

Status nvmlDeviceSetApplicationsClocks(Device device, unsigned memory_mhz, unsigned graphics_mhz) {
    const bool supported = memory_mhz == keyed_integer(state_of(device), "memory_mhz") &&
                           std::ranges::count(supported_clocks(device), graphics_mhz) == 1;
    return supported ? change_setting(device, "clock_mhz", std::to_string(graphics_mhz)) : invalid_argument;
}

Status nvmlDeviceResetApplicationsClocks(Device device) { return change_setting(device, "clock_mhz", "default"); }

Status nvmlDeviceGetPowerManagementLimitConstraints(Device device, unsigned* lowest_mw, unsigned* highest_mw) {
    const Status status = get(device, "min_limit_mw", lowest_mw);
    return status == nvml::success ? get(device, "max_limit_mw", highest_mw) : status;
}

Status nvmlDeviceGetPowerManagementLimit(Device device, unsigned* milliwatts) {
    if (const Status status = get(device, "max_limit_mw", milliwatts); status != nvml::success) return status;
    *milliwatts = static_cast<unsigned>(read_integer(setting_file(device, "limit_mw")).value_or(*milliwatts));
    return nvml::success;
}

Status nvmlDeviceSetPowerManagementLimit(Device device, unsigned milliwatts) {
    unsigned lowest = 0;
    unsigned highest = 0;
    const Status status = nvmlDeviceGetPowerManagementLimitConstraints(device, &lowest, &highest);
    if (status != nvml::success) return status;
    if (milliwatts < lowest || milliwatts > highest) return invalid_argument;
    return change_setting(device, "limit_mw", std::to_string(milliwatts));
}

Status nvmlDeviceGetHandleByUUID(const char* uuid, Device* device) {
    if (inits == 0) return uninitialized;
    for (std::size_t position = 0; position < handles.size(); ++position) {
        const std::string state = read_file(path_of(position_of(device_at(position)))).value_or("");
        if (!state.starts_with(std::string{"uuid "} + uuid + "\n")) continue;
        *device = device_at(position);
        return nvml::success;
    }
    return not_found;
}

Status nvmlDeviceGetMaxMigDeviceCount(Device, unsigned* count) {
    *count = most_slices;
    return nvml::success;
}

Status nvmlDeviceGetMigDeviceHandleByIndex(Device device, unsigned index, Device* slice) {
    *slice = device_at(static_cast<std::size_t>(position_of(device)) + std::size_t{most_gpus} * (index + 1));
    return exists(path_of(position_of(*slice))) ? nvml::success : not_found;
}

Status nvmlDeviceGetAttributes_v2(Device device, nvml::SliceAttributes* size) {
    return get(device, "slices", &size->compute_instance_slices);
}

Status nvmlDeviceGetGpuInstanceId(Device device, unsigned* instance) {
    *instance = static_cast<unsigned>(position_of(device));
    return nvml::success;
}

Status nvmlGpmQueryDeviceSupport(Device device, nvml::GpmSupport* support) {
    return support->version == 1 ? get(device, "gpm", &support->supported) : version_mismatch;
}

Status nvmlGpmSampleAlloc(nvml::GpmSample* sample) {
    *sample = new nvml::OpaqueGpmSample;
    return nvml::success;
}

Status nvmlGpmSampleFree(nvml::GpmSample sample) {
    delete sample;
    return nvml::success;
}

Status nvmlGpmSampleGet(Device device, nvml::GpmSample sample) {
    sample->at = mono_now();
    return get(device, "sm_percent", &sample->percent);
}

Status nvmlGpmMigSampleGet(Device, unsigned instance, nvml::GpmSample sample) {
    return nvmlGpmSampleGet(device_at(instance), sample);
}

Status nvmlGpmMetricsGet(nvml::GpmRequest* request) {
    if (request->version != 1) return version_mismatch;
    nvml::GpmMetric& metric = request->metrics[0];
    const bool in_order = request->after->at - request->before->at >= 100ms;
    metric.status = request->count == 1 && metric.id == 2 && in_order ? nvml::success : nvml::not_supported;
    metric.value = request->after->percent;
    return nvml::success;
}

// Each process's samples are in a file of their own, N.processes, of "MICROSECONDS PID PERCENT" lines.
Status nvmlDeviceGetProcessUtilization(Device device, nvml::ProcessSample* samples, unsigned* count,
                                       std::uint64_t last_seen) {
    static_assert(sizeof *samples == 32, "That is its size in NVIDIA's nvml.h.");
    const auto file = read_file(path_of(position_of(device)) + ".processes");
    if (!file) return nvml::not_supported;
    *count = 0;
    for (const auto line : split(*file, '\n')) {
        const auto fields = words(line);
        const auto number = [&](std::size_t field) { return parse_integer<unsigned>(fields[field]).value_or(0); };
        if (fields.size() == 3 && number(0) > last_seen) samples[(*count)++] = {number(1), number(0), number(2), {}};
    }
    return *count == 0 ? not_found : nvml::success;
}

// Its processes are in a file of their own, N.pids, of "0 PID" and "1 PID" lines.
Status nvmlDeviceGetComputeRunningProcesses(Device device, unsigned* count, nvml::Process* processes) {
    const std::string list = read_file(path_of(position_of(device)) + ".pids").value_or("");
    for (*count = 0; const auto pid = keyed_integer(list, std::to_string(*count)); ++*count) {
        processes[*count] = {static_cast<unsigned>(*pid), 0};
    }
    return nvml::success;
}
}
