#include "measure/sensors/cpu_gauges.hpp"

#include <fmt/core.h>

#include "core/model/units.hpp"
#include "core/system/file.hpp"

namespace sjoule {
namespace {

// Reading a clock can interrupt that CPU, so only a few are read.
constexpr std::size_t clocks_read_on_a_socket = 3;

std::optional<double> thousandths_in(const std::string& path) {
    const auto value = read_integer(path);
    return value && *value > 0 ? std::optional{static_cast<double>(*value) / 1000} : std::nullopt;
}

}  // namespace

void CpuGauges::find_clocks() {
    const std::string cpus = sysroot_ + "/sys/devices/system/cpu";
    for (const std::string& policy : list_folder(cpus + "/cpufreq")) {
        // A policy has the number of its first CPU.
        if (!policy.starts_with("policy")) continue;
        auto& files = clock_files_by_socket_[read_line(
            fmt::format("{}/cpu{}/topology/physical_package_id", cpus, policy.substr(policy.find('y') + 1)))];
        if (files.size() < clocks_read_on_a_socket)
            files.push_back(fmt::format("{}/cpufreq/{}/scaling_cur_freq", cpus, policy));
    }
}

CpuGaugeReading CpuGauges::read() {
    if (clock_files_by_socket_.empty()) find_clocks();
    CpuGaugeReading reading;
    for (const auto& [socket, files] : clock_files_by_socket_) {
        // An idle core may have a low clock on a healthy socket.
        std::optional<double> highest;
        for (const std::string& file : files) raise_to(highest, thousandths_in(file));
        lower_to(reading.megahertz, highest);
    }
    const std::string monitors = sysroot_ + "/sys/class/hwmon";
    for (const std::string& monitor : list_folder(monitors)) {
        // Intel's and AMD's drivers have a monitor for each socket, whose first sensor is of the whole package.
        const std::string driver = read_line(fmt::format("{}/{}/name", monitors, monitor));
        if (driver == "coretemp" || driver == "k10temp")
            raise_to(reading.celsius, thousandths_in(fmt::format("{}/{}/temp1_input", monitors, monitor)));
    }
    return reading;
}

}  // namespace sjoule
