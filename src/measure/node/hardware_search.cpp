#include "measure/node/hardware_search.hpp"

#include <fmt/core.h>

#include "core/system/log.hpp"

namespace sjoule {

void HardwareSearch::attend(Sampler& sampler, MonoTime now) {
    if (!search_.valid()) {
        if (now >= next_ && !sampler.has_jobs()) search_ = std::async(std::launch::async, find_);
        return;
    }
    if (search_.wait_for(0s) != std::future_status::ready) return;
    Hardware found = search_.get();
    if (sampler.has_jobs()) return;
    next_ = now + every_;
    if (!found.adds_to(sampler.hardware())) return;
    log_line("the node's meters have changed");
    log_hardware(found);
    sampler.replace_hardware(std::move(found), now);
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
