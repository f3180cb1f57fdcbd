// scaling_max_freq of each cpufreq policy of a socket, in kHz. Only drivers whose rounding we know are used.
#include <fmt/core.h>

#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "saving/controls/control.hpp"
#include "saving/controls/sockets.hpp"

namespace sjoule {
namespace {

// Numbers with spaces between them. None if the file cannot be read, as for a policy whose CPUs are all offline.
template <class Integer>
std::set<Integer> numbers_in_file(const std::string& path) {
    std::set<Integer> numbers;
    const std::string text = read_line(path);
    for (const auto word : words(text)) {
        if (const auto number = parse_integer<Integer>(word)) numbers.insert(*number);
    }
    return numbers;
}

Result<std::vector<std::string>> cpufreq_targets(DeviceAccess& access, const ControlledDevice& device) {
    const std::string& sysroot = access.paths().sysroot;
    const auto package = package_of_socket(sysroot, device.socket);
    if (!package) return fail(package.error());
    if (exists(sysroot + "/sys/devices/cpu_atom")) {
        return fail(device.name + " has two kinds of core, and sjoule does not know how their clocks are rounded");
    }
    const std::string folder = sysroot + "/sys/devices/system/cpu/cpufreq/";
    std::set<int> uncovered = package->online_cpus;
    std::vector<std::string> targets;
    for (const std::string& policy : list_folder(folder)) {
        const auto cpus = numbers_in_file<int>(folder + policy + "/affected_cpus");
        if (std::ranges::none_of(cpus, [&](int cpu) { return package->online_cpus.contains(cpu); })) continue;
        if (!std::ranges::includes(package->online_cpus, cpus)) {
            return fail(fmt::format("{} shares its clock with another socket, in {}{}", device.name, folder, policy));
        }
        for (const int cpu : cpus) uncovered.erase(cpu);
        targets.push_back(folder + policy + "/scaling_max_freq");
    }
    if (uncovered.empty()) return targets;
    return fail(fmt::format("CPU {} has no cpufreq policy. Let the operating system control P-states in the BIOS",
                            *uncovered.begin()));
}

// Its highest step also allows boost. Only some kernels and machines show the boosted clock, in cpuinfo_max_freq.
Result<Scale> acpi_cpufreq_scale(const std::string& policy, std::int64_t original, std::int64_t lowest,
                                 std::int64_t highest) {
    const auto table = numbers_in_file<std::int64_t>(policy + "/scaling_available_frequencies");
    if (table.empty()) return fail(policy + "/scaling_available_frequencies lists no clock");
    Scale scale;
    scale.full = original;
    if (original >= *table.rbegin() && read_line(parent_of(policy) + "/boost") == "1") {
        if (highest <= *table.rbegin()) {
            return fail(
                "acpi-cpufreq does not say how high this CPU boosts, so a lower clock has no bound on the "
                "slowdown. Use the driver intel_pstate or amd-pstate");
        }
        scale.full = highest;
    }
    for (const std::int64_t khz : table) {
        if (khz >= lowest && khz < std::min(original, *table.rbegin())) scale.steps.push_back(khz);
    }
    return scale;
}

// It rounds a clock down to a whole unit of performance.
Result<Scale> amd_pstate_scale(const std::string& policy, std::int64_t original, std::int64_t lowest,
                               std::int64_t highest) {
    constexpr std::int64_t step_khz = 25'000;
    const auto units = read_integer(policy + "/amd_pstate_highest_perf");
    if (!units) return fail(units.error());
    if (*units <= 0) return fail(policy + "/amd_pstate_highest_perf is not above 0");
    Scale scale = even_scale(lowest, original, step_khz);
    scale.driver_rounding = std::max(highest, read_integer(policy + "/amd_pstate_max_freq").value_or(0)) / *units + 1;
    return scale;
}

Result<Scale> cpufreq_scale(DeviceAccess& /*access*/, const std::string& target, std::int64_t original) {
    constexpr std::int64_t intel_step_khz = 100'000;
    const std::string policy = parent_of(target);
    const auto lowest = read_integer(policy + "/scaling_min_freq");
    if (!lowest) return fail(lowest.error());
    const auto highest = read_integer(policy + "/cpuinfo_max_freq");
    if (!highest) return fail(highest.error());
    const std::string driver = read_line(policy + "/scaling_driver");
    if (driver == "intel_pstate" || driver == "intel_cpufreq") return even_scale(*lowest, original, intel_step_khz);
    if (driver == "amd-pstate" || driver == "amd-pstate-epp" || driver == "amd_pstate_epp") {
        return amd_pstate_scale(policy, original, *lowest, *highest);
    }
    if (driver != "acpi-cpufreq") {
        return fail(fmt::format("sjoule does not know how the cpufreq driver '{}' rounds and boosts", driver));
    }
    // scaling_max_freq shows the lowest of all limits. If we restored the firmware's, it would stay for ever.
    const auto table = numbers_in_file<std::int64_t>(policy + "/scaling_available_frequencies");
    if (const auto limit = read_integer(policy + "/bios_limit");
        limit && *limit <= original && table.upper_bound(*limit) != table.end()) {
        return fail("the firmware is limiting the clock in " + policy + ", which hides the site's own limit");
    }
    return acpi_cpufreq_scale(policy, original, *lowest, *highest);
}

// The file shows the lowest of all limits. A limit for a hot CPU would be taken for the site's own and written back for
// good, or for an admin's change, which would leave our value under it.
Result<std::int64_t> read_cpufreq_limit(DeviceAccess& access, const std::string& target) {
    if (access.is_cooling_cpus()) return fail("the kernel is slowing a hot CPU, which hides the limit in " + target);
    return read_sysfs_value(access, target);
}

}  // namespace

// Since Linux 5.4 a work queue applies the new limit after the write has returned.
constexpr Control cpufreq_control{.name = "cpufreq",
                                  .kind = ControlKind::cpu_clock,
                                  .unit = "MHz",
                                  .per_unit = 1000,
                                  .targets = cpufreq_targets,
                                  .scale = cpufreq_scale,
                                  .read = read_cpufreq_limit,
                                  .write = write_sysfs_value,
                                  .file_name = "/scaling_max_freq",
                                  .longest_delay = 500ms,
                                  .saved_by_slurm = true,
                                  .may_be_hidden = true};

}  // namespace sjoule
