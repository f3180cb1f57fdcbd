#pragma once

#include <deque>
#include <functional>
#include <map>

#include "measure/node/job_recorder.hpp"
#include "measure/node/meter_bank.hpp"

namespace sjoule {

// Reads a node's meters once for all of its jobs and keeps its ledger. It has no timer: its owner
// calls tick() at next_due(), sample() at each start and end, and settle() after either.
class Sampler {
public:
    using JobKey = Ledger::AccountId;

    // `on_slow_reading` is called from other threads when settle() has more to do. With an `earlier` ledger, it goes on
    // from that time, and reads nothing until bridge_gap().
    Sampler(Hardware hardware, Duration interval, MonoTime now, WallTime date,
            std::function<void()> on_slow_reading = {}, const SavedLedger* earlier = nullptr);

    [[nodiscard]] const Hardware& hardware() const { return hardware_; }
    [[nodiscard]] bool has_jobs() const { return !jobs_.empty(); }
    [[nodiscard]] const MeterBank& meters() const { return *meters_; }
    MeterBank& meters() { return *meters_; }
    [[nodiscard]] const Ledger& ledger() const { return *ledger_; }
    Ledger& ledger() { return *ledger_; }
    [[nodiscard]] WallTime settled_date() const { return calendar_.date(ledger_->settled_until()); }
    void offer(const Baseline& baseline) { ledger_->offer(baseline); }
    void pause_learning(bool is_paused) { ledger_->pause_learning(is_paused); }
    // Only while it has no jobs. What was learned of the meters that remain is kept.
    void replace_hardware(Hardware hardware, MonoTime now);

    [[nodiscard]] SavedLedger save() const;
    // Once the jobs are as they were during the gap. A gap is divided evenly over time, so counters fill a long one
    // only if the node's jobs and steps were `unchanged` in it.
    void bridge_gap(const SavedLedger& earlier, MonoTime now, bool unchanged);

    JobKey begin_job(MonoTime at, std::optional<ClockPair> calendar = {});
    JobRecorder& job(JobKey key) { return jobs_.at(key); }
    void forget_job(JobKey key);

    // Later jobs and the node's ledger follow a wall clock that has been set; running jobs keep theirs.
    void follow_wall_clock(MonoTime now, WallTime date);

    [[nodiscard]] MonoTime next_due() const;
    void tick(MonoTime now);
    void sample(MonoTime now) { read_all(now, now); }

    // Takes in the readings that threads have made, as settle() does first.
    void collect() { meters_->collect(); }
    void wait_for_slow_meters(MonoTime deadline) { meters_->wait_for_slow_meters(deadline); }

    // Charges jobs up to the last sample that every meter has reached, or is too late for.
    // Unless `urgent`, it also gives a new job a moment to say which cores it holds.
    void settle(MonoTime now, bool urgent = false);
    void settle_without_waiting();
    [[nodiscard]] bool settled(MonoTime time) const { return marks_.empty() || marks_.front() > time; }

    [[nodiscard]] const std::vector<LedgerSpan>& unsent_ledger() const { return spans_; }
    std::vector<LedgerSpan> take_ledger() { return std::exchange(spans_, {}); }

private:
    void read_all(MonoTime mark, MonoTime now);
    void open_ledger(MonoTime from, MonoTime now);
    void settle_first_mark();
    [[nodiscard]] bool awaits_cores(MonoTime mark, MonoTime now) const;

    Hardware hardware_;
    Duration interval_;
    ClockPair calendar_;
    std::function<void()> on_slow_reading_;
    std::unique_ptr<Ledger> ledger_;
    std::unique_ptr<MeterBank> meters_;
    std::map<JobKey, JobRecorder> jobs_;
    JobKey next_key_ = 0;
    MonoTime next_tick_;
    std::deque<MonoTime> marks_;
    std::optional<Duration> node_cpu_time_;
    std::vector<LedgerSpan> spans_;
    std::vector<JobKey> jobs_of_last_span_;
};

}  // namespace sjoule
