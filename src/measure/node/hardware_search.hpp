#pragma once

#include <future>

#include "measure/node/sampler.hpp"

namespace sjoule {

// A driver may load after the agent starts. So whenever the node is empty,
// this looks for meters now and then, on a thread, and has the sampler take up any that are new.
class HardwareSearch {
public:
    HardwareSearch(std::function<Hardware()> find, Duration every, MonoTime now)
        : find_{std::move(find)}, every_{every}, next_{now + every} {}

    void attend(Sampler& sampler, MonoTime now);

private:
    std::function<Hardware()> find_;
    Duration every_;
    MonoTime next_;
    std::future<Hardware> search_;
};

void log_hardware(const Hardware& hardware);

}  // namespace sjoule
