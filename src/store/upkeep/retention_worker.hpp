#pragma once

#include <atomic>

#include "core/system/periodic.hpp"
#include "settings/settings.hpp"
#include "store/database/write_queue.hpp"

namespace sjoule {

// The date by which series are aged. It follows the clock, but by no more than `most_advance` at a time, so that a
// clock that is set years ahead for a while costs little that cannot be had back.
WallTime advance_retention_clock(StoreWriter& store, WallTime now, Duration most_advance);

// Does some of what is due, and says whether there may be more.
bool age_series(StoreWriter& store, const RetentionSettings& retention, WallTime now);

// Thins and drops old series, on a thread of its own.
class RetentionWorker {
public:
    RetentionWorker(const Settings& settings, WriteQueue& writer);
    RetentionWorker(const RetentionWorker&) = delete;
    RetentionWorker& operator=(const RetentionWorker&) = delete;
    ~RetentionWorker() { stopping_ = true; }

private:
    void serve();

    const Settings& settings_;
    WriteQueue& writer_;
    std::atomic<bool> stopping_ = false;
    Periodic rounds_;
};

}  // namespace sjoule
