#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "measure/sensors/meter.hpp"

namespace sjoule {

// Reads a meter that can block, so that it delays nothing else: when asked, and at its own pace if it has one.
class MeterThread {
public:
    struct Outcome {
        MonoTime at;
        Result<Reading> reading;
    };

    // `on_outcome` is called on that thread, and never after destruction.
    MeterThread(std::shared_ptr<Meter> meter, std::function<void()> on_outcome);
    MeterThread(const MeterThread&) = delete;
    MeterThread& operator=(const MeterThread&) = delete;
    ~MeterThread();

    void request();
    // Whether a GPU that needs it is polled after the next reading. At first it is.
    void follow_activity(bool wanted);
    // It has been asked for a reading, or has one, that take_outcomes() has not yet given.
    [[nodiscard]] bool has_pending() const;
    void wait_until_idle(MonoTime deadline);
    std::vector<Outcome> take_outcomes();

private:
    struct Shared;
    std::shared_ptr<Shared> shared_;
};

}  // namespace sjoule
