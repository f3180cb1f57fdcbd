// amdgpu's power1_cap, in microwatts. The driver cuts a written value to whole watts.
// The target is the device's folder, since its hwmon folder gets another number when the driver is loaded again.
#include <fmt/core.h>

#include "core/system/file.hpp"
#include "saving/controls/control.hpp"

namespace sjoule {
namespace {

std::string power_cap_file(const std::string& device) {
    const auto names = list_folder(device + "/hwmon");
    return fmt::format("{}/hwmon/{}/power1_cap", device, names.empty() ? "hwmon0" : names.back());
}

Result<std::vector<std::string>> amdgpu_targets(DeviceAccess& access, const ControlledDevice& device) {
    constexpr std::string_view mi300a = "0x74a0";
    const std::string folder = access.paths().sysroot + "/sys/class/drm/" + device.gpu->files.back() + "/device";
    if (read_file(folder + "/uevent").value_or("").find("PCI_SLOT_NAME=" + device.gpu->pci_address) ==
        std::string::npos) {
        return fail(device.name + " is no longer at " + folder + ". Restart sjouled, so that it finds the GPUs again");
    }
    if (read_line(folder + "/device") == mi300a) {
        return fail(device.name + " shares its power limit with CPU cores that other jobs may hold");
    }
    return std::vector{folder};
}

Result<Scale> amdgpu_scale(DeviceAccess& /*access*/, const std::string& device, std::int64_t original) {
    const std::string cap = power_cap_file(device);
    const auto highest = read_integer(cap + "_max");
    if (!highest) return fail(highest.error());
    // The driver takes 0 to mean its default.
    if (original <= 0 || original > *highest) {
        return fail(cap + " is outside the range that its driver accepts, so it could not be restored");
    }
    const auto rated = static_cast<double>(read_integer(cap + "_default").value_or(*highest));
    const auto reported = read_integer(cap + "_min").value_or(0);
    const auto lowest = reported > 0 ? reported : static_cast<std::int64_t>(lowest_share_of_rated_power * rated);
    return even_scale(lowest, original, microwatts_per_watt);
}

Result<std::int64_t> read_amdgpu_cap(DeviceAccess& access, const std::string& device) {
    return read_sysfs_value(access, power_cap_file(device));
}

Result<> write_amdgpu_cap(DeviceAccess& access, const std::string& device, std::int64_t microwatts) {
    return write_sysfs_value(access, power_cap_file(device), microwatts);
}

}  // namespace

constexpr Control amdgpu_power_cap_control{.name = "amdgpu-power-cap",
                                           .kind = ControlKind::gpu_power_limit,
                                           .unit = "W",
                                           .per_unit = microwatts_per_watt,
                                           .targets = amdgpu_targets,
                                           .scale = amdgpu_scale,
                                           .read = read_amdgpu_cap,
                                           .write = write_amdgpu_cap};

}  // namespace sjoule
