// A stand-in for libnvidia-ml.so.1. GPU N is the file $SJOULE_SYSROOT/gpus/N, of "key value" lines.
// A value that the file lacks is "not supported", and `status` makes every reading fail with that code.
#include <cstdio>
#include <thread>

#include "sensors/nvml_api.hpp"
#include "system/file.hpp"

namespace {

using namespace sjoule;
using nvml::Device;
using nvml::Status;

std::array<char, 16> handles;

std::string path_of(std::ptrdiff_t index) {
    return environment("SJOULE_SYSROOT").value_or("") + "/gpus/" + std::to_string(index);
}

std::string state_of(Device device) {
    const std::string path = path_of(reinterpret_cast<char*>(device) - handles.data());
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

}  // namespace

extern "C" {

Status nvmlInit_v2() { return static_cast<Status>(read_integer(parent_of(path_of(0)) + "/init").value_or(0)); }

Status nvmlDeviceGetCount_v2(unsigned* count) {
    for (*count = 0; *count < handles.size() && exists(path_of(*count));) ++*count;
    return nvml::success;
}

Status nvmlDeviceGetHandleByIndex_v2(unsigned index, Device* device) {
    *device = reinterpret_cast<Device>(&handles.at(index));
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

Status nvmlDeviceGetMemoryInfo_v2(Device device, nvml::MemoryV2* memory) {
    constexpr Status version_mismatch = 25;
    if (memory->version != (sizeof *memory | (2U << 24U))) return version_mismatch;
    return get(device, "memory_bytes", &memory->used);
}

// Its processes are in a file of their own, N.pids, of "0 PID" and "1 PID" lines.
Status nvmlDeviceGetComputeRunningProcesses(Device device, unsigned* count, nvml::Process* processes) {
    const std::string list =
        read_file(path_of(reinterpret_cast<char*>(device) - handles.data()) + ".pids").value_or("");
    for (*count = 0; const auto pid = keyed_integer(list, std::to_string(*count)); ++*count) {
        processes[*count] = {static_cast<unsigned>(*pid), 0};
    }
    return nvml::success;
}
}
