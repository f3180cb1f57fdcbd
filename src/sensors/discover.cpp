#include "sensors/discover.hpp"

#include "sensors/cpu.hpp"
#include "sensors/nvml.hpp"
#include "sensors/rapl.hpp"
#include "system/file.hpp"

namespace sjoule {

Surroundings local_surroundings(const PowerSettings& power) {
    Surroundings surroundings;
    surroundings.sysroot = environment("SJOULE_SYSROOT").value_or("");
    surroundings.topology = read_topology("/sys/devices/system/cpu");
    surroundings.cpu = parse_cpu_type(read_file(surroundings.sysroot + "/proc/cpuinfo").value_or(""));
    surroundings.power = power;
    return surroundings;
}

Discovery discover_meters(const Surroundings& surroundings) {
    Discovery found;
    for (const auto discover : {discover_rapl, discover_nvml}) discover(surroundings, found);
    return found;
}

}  // namespace sjoule
