#pragma once

#include "measure/sensors/meter.hpp"

namespace sjoule {

struct IpmiTarget {
    IpmiSettings settings;
    std::string device;  // The kernel's. Empty when the BMC is reached over the LAN.
    Duration answer_timeout;
    std::function<MonoTime()> now;
    std::shared_ptr<Transcript> transcript;
};

// Null if `library` cannot be loaded. It is defined only in a build that has FreeIPMI's headers.
std::shared_ptr<Meter> make_ipmi_meter(MeterInfo info, const IpmiTarget& target, const std::string& library);

}  // namespace sjoule
