#include "measure/node/sampler.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/system/log.hpp"

namespace sjoule {
namespace {

// However coarse the series, counters are read often enough that none wraps twice.
constexpr Duration longest_between_readings = 10s;
constexpr Duration longest_wait_for_cores = 2s;
// All of a gap's energy is dated to one quarter hour.
constexpr Duration longest_bridged_gap = 15min;
constexpr Duration punctual = 100ms;

}  // namespace

Sampler::Sampler(Hardware hardware, Duration interval, MonoTime now, WallTime date,
                 std::function<void()> on_slow_reading, const SavedLedger* earlier)
    : hardware_{std::move(hardware)}, interval_{interval}, on_slow_reading_{std::move(on_slow_reading)} {
    calendar_.wall_less_mono = date - calendar_.date(now);
    next_tick_ = calendar_.next_multiple(now, std::min(interval_, longest_between_readings));
    open_ledger(earlier != nullptr ? earlier->until : now, now);
    if (earlier == nullptr) {
        sample(now);
        return;
    }
    calendar_.wall_less_mono = earlier->wall_less_mono;
    follow_wall_clock(now, date);
    for (const Baseline& baseline : earlier->baselines) offer(baseline);
}

SavedLedger Sampler::save() const {
    SavedLedger ledger{ledger_->settled_until(), calendar_.wall_less_mono, node_cpu_time_, {}, ledger_->baselines()};
    const MeterTree& tree = ledger_->meters();
    for (std::size_t meter = 0; meter < tree.meters().size(); ++meter) {
        const auto reading = tree.counter_at(meter, ledger.until);
        if (reading && reading->counter && tree.meters()[meter].poll_every == Duration{})
            ledger.counters.push_back({tree.meters()[meter].name, *reading->counter, reading->counter_epoch});
    }
    return ledger;
}

void Sampler::bridge_gap(const SavedLedger& earlier, MonoTime now, bool unchanged) {
    const Duration gap = now - earlier.until + MeterBank::patience;
    const Duration trusted = unchanged && gap <= longest_bridged_gap ? gap : Duration{};
    for (std::size_t index = 0; index < hardware_.found.meters.size(); ++index) {
        Meter& meter = *hardware_.found.meters[index];
        const auto saved = std::ranges::find(earlier.counters, meter.info().name, &SavedCounter::meter);
        if (saved == earlier.counters.end() || meter.info().poll_every > Duration{}) continue;
        const Reading reading{earlier.until, saved->counter, std::nullopt, {}, saved->epoch};
        meter.resume_counter(reading, earlier.node_cpu_time);
        ledger_->meters().resume(index, reading, trusted);
    }
    node_cpu_time_ = earlier.node_cpu_time;
    ledger_->node_cpu_microseconds().add(earlier.until, std::nullopt);
    ledger_->trust_cpu_time_across(trusted);
    sample(now);
}

void Sampler::open_ledger(MonoTime from, MonoTime now) {
    ledger_ = std::make_unique<Ledger>(hardware_.meter_infos(), hardware_.topology, from, hardware_.learning_window);
    meters_ = std::make_unique<MeterBank>(hardware_.found.meters, ledger_->meters(), now, on_slow_reading_);
}

void Sampler::replace_hardware(Hardware hardware, MonoTime now) {
    sample(now);
    settle_without_waiting();
    const auto baselines = ledger_->baselines();
    const GpuUse gpu_use = meters_->gpu_use();
    meters_.reset();
    hardware_ = std::move(hardware);
    open_ledger(now, now);
    meters_->set_gpu_use(gpu_use, now, now);
    sample(now);
    for (const Baseline& baseline : baselines) offer(baseline);
}

void Sampler::follow_wall_clock(MonoTime now, WallTime date) {
    const auto error = date - calendar_.date(now);
    if (std::chrono::abs(error) <= 500ms) return;
    calendar_.wall_less_mono += error;
    // Less than this is drift, or a stall between reading the two clocks.
    if (std::chrono::abs(error) < 2s) return;
    log_line(fmt::format("the clock was set by {:+.0f} s. No figure changes, and running jobs keep their dates.",
                         to_seconds(error)));
}

Sampler::JobKey Sampler::begin_job(MonoTime at, std::optional<ClockPair> calendar) {
    const JobKey key = next_key_++;
    jobs_.try_emplace(key, ledger_->open(key, at), hardware_, calendar.value_or(calendar_), interval_);
    return key;
}

void Sampler::forget_job(JobKey key) {
    jobs_.erase(key);
    ledger_->close(key);
}

MonoTime Sampler::next_due() const {
    MonoTime due = next_tick_;
    for (const auto& [key, job] : jobs_) {
        if (!job.lifetime().end) due = std::min({due, job.next_reading(), job.next_early_reading().value_or(due)});
    }
    if (!marks_.empty())
        due = std::min(due, meters_->deadline_for(marks_.front()).value_or(marks_.front() + MeterBank::patience));
    return due;
}

void Sampler::tick(MonoTime now) {
    std::optional<MonoTime> due;
    if (next_tick_ <= now) {
        due = next_tick_;
        next_tick_ = calendar_.next_multiple(now, std::min(interval_, longest_between_readings));
    }
    for (auto& [key, job] : jobs_) {
        if (job.lifetime().end) continue;
        if (job.next_reading() <= now) raise_to(due, std::optional{job.next_reading()});
        if (job.next_early_reading().value_or(MonoTime::max()) <= now) job.read_memory_and_io(now);
    }
    if (!due) return;
    // Marking the time that was due rather than the time it is makes series regular, and so small.
    const MonoTime last_mark = marks_.empty() ? ledger_->settled_until() : marks_.back();
    read_all(now - *due < punctual && *due > last_mark ? *due : now, now);
}

void Sampler::read_all(MonoTime mark, MonoTime now) {
    meters_->read_all(now);
    for (auto& [key, job] : jobs_) job.read(mark, now);
    const auto cpu_time = hardware_.cpu_time();
    std::optional<std::int64_t> growth;
    if (cpu_time && node_cpu_time_) growth = std::max(Duration{}, *cpu_time - *node_cpu_time_).count();
    node_cpu_time_ = cpu_time;
    ledger_->node_cpu_microseconds().add(now, growth);
    marks_.push_back(mark);
}

bool Sampler::awaits_cores(MonoTime mark, MonoTime now) const {
    return std::any_of(jobs_.begin(), jobs_.end(), [&](const auto& entry) {
        const TimeRange& lifetime = entry.second.lifetime();
        return entry.second.holding().cores_unknown() && !lifetime.end && lifetime.start < mark &&
               now < lifetime.start + longest_wait_for_cores;
    });
}

// A span lasts until the next batch, or until the node's jobs change, so that any part of it is like the whole.
void Sampler::settle_first_mark() {
    const MonoTime from = ledger_->settled_until();
    const MonoTime mark = marks_.front();
    marks_.pop_front();
    for (auto& [key, job] : jobs_) job.gpus().post_activity(from, mark, meters_->gpu_history());
    const LedgerSpan span{calendar_.date(from), calendar_.date(mark), ledger_->settle(mark)};
    std::vector<JobKey> active_jobs;
    for (auto& [key, job] : jobs_) {
        job.publish(mark, ledger_->meters(), meters_->gpu_history());
        if (job.lifetime().start < mark && job.lifetime().end.value_or(mark) > from) active_jobs.push_back(key);
    }
    meters_->gpu_history().forget_before(mark);
    if (mark <= from) return;
    const bool continues = !spans_.empty() && spans_.back().to == span.from;
    // A flood of short jobs must not become a flood of rows.
    if (continues && (active_jobs == jobs_of_last_span_ || spans_.back().to - spans_.back().from < 1s)) {
        spans_.back().to = span.to;
        spans_.back().balance += span.balance;
    } else {
        spans_.push_back(span);
    }
    jobs_of_last_span_ = std::move(active_jobs);
}

void Sampler::settle(MonoTime now, bool urgent) {
    meters_->collect();
    while (!marks_.empty()) {
        const MonoTime mark = marks_.front();
        if (meters_->deadline_for(mark) > now) break;
        if (!urgent && awaits_cores(mark, now)) break;
        meters_->give_up_on_late_meters(mark, now);
        settle_first_mark();
    }
    meters_->review(now);
}

void Sampler::settle_without_waiting() {
    meters_->collect();
    while (!marks_.empty()) settle_first_mark();
}

}  // namespace sjoule
