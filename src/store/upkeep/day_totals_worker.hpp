#pragma once

#include <atomic>

#include "core/system/clock.hpp"
#include "core/system/log.hpp"
#include "core/system/worker.hpp"
#include "settings/settings.hpp"
#include "store/database/day_totals.hpp"
#include "store/database/write_queue.hpp"

namespace sjoule {

// Adds up the past days that lack totals. It reads through a connection of its own, so that no batch waits for it.
class DayTotalsWorker final : public Worker {
public:
    DayTotalsWorker(const Settings& settings, WriteQueue& writer, const Clock& clock)
        : settings_{settings}, writer_{writer}, clock_{clock} {}

    Duration serve(unsigned round) override;
    void abandon() override { stopping_ = true; }

private:
    Result<> add_up_days(bool checks_records);
    Result<> add_up(Store& store, DayHead head, const PriceSeries* prices);

    const Settings& settings_;
    WriteQueue& writer_;
    const Clock& clock_;
    WallTime checked_at_;
    std::atomic<bool> stopping_ = false;
    FaultLog fault_;
};

}  // namespace sjoule
