#pragma once

#include <future>

#include "measure/node/sampler.hpp"

namespace sjoule {

// A driver may load after the agent starts. So this looks for meters now and then, on a thread.
class HardwareSearch {
public:
    HardwareSearch(std::function<Hardware()> find, Duration every, MonoTime now)
        : find_{std::move(find)}, every_{every}, next_{now + every} {}

    // A sampler with no jobs takes up new meters at once. One with jobs cannot, and the result is then true.
    bool attend(Sampler& sampler, MonoTime now);

private:
    std::function<Hardware()> find_;
    Duration every_;
    MonoTime next_;
    std::future<Hardware> search_;
};

void log_hardware(const Hardware& hardware);

}  // namespace sjoule
