#pragma once

#include "store/upkeep/day_totals_worker.hpp"

namespace sjoule::test {

// One round of the worker, as if it were that time.
inline void add_up_past_days(const std::string& path, Settings settings, WallTime now) {
    struct StoppedClock final : Clock {
        WallTime time;

        [[nodiscard]] WallTime wall() const override { return time; }
    } clock;
    clock.time = now;
    settings.hub.store = path;
    WriteQueue writer{Store::open_to_write(path, "test").value()};
    DayTotalsWorker{settings, writer, clock}.serve(0);
}

}  // namespace sjoule::test
