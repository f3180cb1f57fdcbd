#include "measure/node/hardware_search.hpp"

#include <fmt/core.h>

#include "core/system/log.hpp"

namespace sjoule {

bool HardwareSearch::attend(Sampler& sampler, MonoTime now) {
    if (!search_.valid()) {
        if (now >= next_) search_ = std::async(std::launch::async, find_);
        return false;
    }
    if (search_.wait_for(0s) != std::future_status::ready) return false;
    Hardware found = search_.get();
    next_ = now + every_;
    if (!found.adds_to(sampler.hardware())) return false;
    if (sampler.has_jobs()) return true;
    log_line("the node's meters have changed");
    log_hardware(found);
    sampler.replace_hardware(std::move(found), now);
    return false;
}

void log_hardware(const Hardware& hardware) {
    for (const MeterInfo& meter : hardware.meter_infos()) {
        log_line(fmt::format("reading {} ({})", meter.name, meter.source));
    }
    for (const Absence& absence : hardware.found.absent) {
        if (!absence.remedy.empty())
            log_line(fmt::format("no {}: {}. {}", absence.source, absence.reason, absence.remedy));
    }
}

}  // namespace sjoule
