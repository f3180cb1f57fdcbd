#pragma once

#include <deque>
#include <functional>
#include <map>

#include "node/job_recorder.hpp"
#include "node/meter_thread.hpp"
#include "system/log.hpp"

namespace sjoule {

// Reads a node's meters once for all of its jobs and keeps its ledger. It has no timer: its owner
// calls tick() at next_due(), sample() at each start and end, and settle() after either.
class Sampler {
public:
    using JobKey = Ledger::AccountId;

    // `on_slow_reading` is called from other threads when settle() has more to do.
    Sampler(Hardware hardware, Duration interval, MonoTime now, WallTime date,
            const std::function<void()>& on_slow_reading = {});

    [[nodiscard]] const Hardware& hardware() const { return hardware_; }

    JobKey begin_job(MonoTime at);
    JobRecorder& job(JobKey key) { return jobs_.at(key); }
    void forget_job(JobKey key);

    // Later jobs and quarter hours follow a wall clock that has been set; running jobs keep theirs.
    void follow_wall_clock(MonoTime now, WallTime date);

    [[nodiscard]] MonoTime next_due() const;
    void tick(MonoTime now);
    void sample(MonoTime now) { read_all(now, now); }

    void wait_for_slow_meters(MonoTime deadline);
    [[nodiscard]] const GpuActivity& gpu_activity(std::size_t meter) const { return activity_.at(meter); }

    // Charges jobs up to the last sample that every meter has reached, or is too late for.
    // Unless `urgent`, it also gives a new job a moment to say which cores it holds.
    void settle(MonoTime now, bool urgent = false);
    void settle_without_waiting() { settle(MonoTime::max(), true); }
    [[nodiscard]] bool settled(MonoTime time) const { return marks_.empty() || marks_.front() > time; }

    std::map<WallTime, NodeBalance> take_quarters() { return std::exchange(quarters_, {}); }

private:
    void read_all(MonoTime mark, MonoTime now);
    void collect_slow_readings();
    [[nodiscard]] bool awaits_cores(MonoTime mark, MonoTime now) const;
    void record(std::size_t meter, MonoTime at, const Result<Reading>& reading);

    Hardware hardware_;
    Duration interval_;
    Calendar calendar_;
    Ledger ledger_;
    std::map<JobKey, JobRecorder> jobs_;
    JobKey next_key_ = 0;
    MonoTime next_tick_;
    std::deque<MonoTime> marks_;
    std::optional<Duration> node_cpu_time_;
    std::vector<GpuActivity> activity_;
    std::vector<FaultLog> faults_;
    std::map<WallTime, NodeBalance> quarters_;
    std::map<std::size_t, MeterThread> slow_meters_;
};

}  // namespace sjoule
