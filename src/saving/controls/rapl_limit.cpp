// RAPL's long-term limit of a package, in microwatts. A package with several dies has one for each die.
#include <fmt/core.h>

#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "saving/controls/control.hpp"
#include "saving/controls/sockets.hpp"

namespace sjoule {
namespace {

Result<std::vector<std::string>> rapl_limit_targets(DeviceAccess& access, const ControlledDevice& device) {
    const auto package = package_of_socket(access.paths().sysroot, device.socket);
    if (!package) return fail(package.error());
    const std::string powercap = access.paths().sysroot + "/sys/class/powercap/";
    const std::string wanted = fmt::format("package-{}", package->id);
    std::vector<std::string> targets;
    for (const std::string& entry : list_folder(powercap)) {
        if (!entry.starts_with("intel-rapl:") || split(entry, ':').size() != 2) continue;
        const std::string zone = powercap + entry;
        const std::string name = read_line(zone + "/name");
        if (name != wanted && !name.starts_with(wanted + "-die-")) continue;
        if (read_line(zone + "/constraint_0_name") != "long_term") {
            return fail("RAPL has no power limit for " + device.name + ", as on AMD's CPUs");
        }
        // Older kernels also show a limit that the BIOS has locked as disabled. Newer ones refuse the write.
        if (read_line(zone + "/enabled") != "1") {
            return fail("the power limit of " + device.name +
                        " is disabled or locked. Enable and unlock it in the BIOS");
        }
        targets.push_back(zone + "/constraint_0_power_limit_uw");
    }
    if (targets.empty())
        return fail(fmt::format("{} has no zone {}. Load the module intel_rapl_msr", powercap, wanted));
    return targets;
}

// Whole watts are a multiple of the register's unit, which is 1/8 W on servers.
Result<Scale> rapl_limit_scale(DeviceAccess& /*access*/, const std::string& target, std::int64_t original) {
    std::int64_t rated = read_integer(parent_of(target) + "/constraint_0_max_power_uw").value_or(0);
    if (rated <= 0) rated = original;
    // Some firmware means "no limit" by thousands of watts. No useful share of that would limit anything.
    const std::int64_t full = original / 2 > rated ? rated : original;
    const auto lowest = static_cast<std::int64_t>(lowest_share_of_rated_power * static_cast<double>(rated));
    return even_scale(lowest, full, microwatts_per_watt);
}

}  // namespace

constexpr Control rapl_limit_control{.name = "rapl-limit",
                                     .kind = ControlKind::package_power_limit,
                                     .unit = "W",
                                     .per_unit = microwatts_per_watt,
                                     .targets = rapl_limit_targets,
                                     .scale = rapl_limit_scale,
                                     .read = read_sysfs_value,
                                     .write = write_sysfs_value,
                                     .file_name = "/constraint_0_power_limit_uw"};

}  // namespace sjoule
