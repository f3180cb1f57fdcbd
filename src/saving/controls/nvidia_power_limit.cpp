// NVIDIA's power management limit, in milliwatts. It is the one that was set, and the enforced limit may be lower.
#include "saving/controls/control.hpp"

namespace sjoule {
namespace {

constexpr std::int64_t milliwatts_per_watt = 1000;

Result<Scale> nvidia_limit_scale(DeviceAccess& access, const std::string& uuid, std::int64_t original) {
    const auto gpu = access.nvidia_gpu(uuid);
    if (!gpu) return fail(gpu.error());
    const nvml::Function<nvml::Device, unsigned*, unsigned*> constraints{
        gpu->library, "nvmlDeviceGetPowerManagementLimitConstraints"};
    unsigned lowest = 0;
    unsigned highest = 0;
    const nvml::Status status = constraints(gpu->handle, &lowest, &highest);
    if (status != nvml::success) return fail(nvml_error("read the range of the power limit", uuid, status));
    if (original > highest) return fail(uuid + " has a power limit above its own range, so it could not be restored");
    return even_scale(lowest, original, milliwatts_per_watt);
}

Result<std::int64_t> read_nvidia_limit(DeviceAccess& access, const std::string& uuid) {
    const auto gpu = access.nvidia_gpu(uuid);
    if (!gpu) return fail(gpu.error());
    const nvml::Function<nvml::Device, unsigned*> get{gpu->library, "nvmlDeviceGetPowerManagementLimit"};
    unsigned milliwatts = 0;
    const nvml::Status status = get(gpu->handle, &milliwatts);
    if (status != nvml::success) return fail(nvml_error("read the power limit", uuid, status));
    return milliwatts;
}

Result<> write_nvidia_limit(DeviceAccess& access, const std::string& uuid, std::int64_t milliwatts) {
    const auto gpu = access.nvidia_gpu(uuid);
    if (!gpu) return fail(gpu.error());
    const nvml::Function<nvml::Device, unsigned> set{gpu->library, "nvmlDeviceSetPowerManagementLimit"};
    const nvml::Status status = set(gpu->handle, static_cast<unsigned>(milliwatts));
    if (status != nvml::success) return fail(nvml_error("set the power limit", uuid, status));
    return {};
}

}  // namespace

constexpr Control nvidia_power_limit_control{.name = "nvidia-power-limit",
                                             .kind = ControlKind::gpu_power_limit,
                                             .unit = "W",
                                             .per_unit = milliwatts_per_watt,
                                             .targets = board_as_target,
                                             .scale = nvidia_limit_scale,
                                             .read = read_nvidia_limit,
                                             .write = write_nvidia_limit};

}  // namespace sjoule
