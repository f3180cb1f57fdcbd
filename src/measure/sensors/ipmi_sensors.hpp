#pragma once

#include "measure/sensors/ipmi_session.hpp"

namespace sjoule::ipmi {

struct PowerSensor {
    std::string name;
    bool of_power_supply = false;
    std::vector<std::uint8_t> record;
};

// The sensor that the settings name, or else the only one that is plainly the whole node's.
// It reads the BMC's whole catalogue, which can take most of a minute.
BmcResult<PowerSensor> find_power_sensor(const Session& session, Transcript* transcript);

// Empty while the sensor has no value to give.
BmcResult<std::optional<double>> read_sensor(const Session& session, const PowerSensor& sensor);

}  // namespace sjoule::ipmi
