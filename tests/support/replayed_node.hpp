#pragma once

#include <map>
#include <optional>
#include <string>

namespace sjoule::test {

// By meter. A meter that gives no reading has no watts.
using MeterWatts = std::map<std::string, std::optional<double>>;

// What the present code reads from the sensors in a file of `sjoule doctor --capture`. The kernel's files and NVML's
// answers are put in a scratch folder, and the BMC's answers are served on loopback.
MeterWatts replay_capture(const std::string& json);

// What the file itself says under "meters".
MeterWatts watts_in_capture(const std::string& json);

}  // namespace sjoule::test
