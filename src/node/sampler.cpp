#include "node/sampler.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "system/log.hpp"

namespace sjoule {
namespace {

// However coarse the series, counters are read often enough that none wraps twice.
constexpr Duration longest_between_readings = 10s;
constexpr Duration longest_wait_for_cores = 2s;
constexpr Duration punctual = 100ms;

}  // namespace

Sampler::Sampler(Hardware hardware, Duration interval, MonoTime now, WallTime date,
                 std::function<void()> on_slow_reading)
    : hardware_{std::move(hardware)}, interval_{interval}, on_slow_reading_{std::move(on_slow_reading)} {
    calendar_.wall_less_mono = date - calendar_.date(now);
    next_tick_ = calendar_.next_multiple(now, std::min(interval_, longest_between_readings));
    open_books(now);
}

void Sampler::open_books(MonoTime now) {
    ledger_ = std::make_unique<Ledger>(hardware_.meter_infos(), hardware_.topology, now, hardware_.learning_window);
    meters_ = std::make_unique<MeterBank>(hardware_.found.meters, ledger_->meters(), now, on_slow_reading_);
    sample(now);
}

void Sampler::replace_hardware(Hardware hardware, MonoTime now) {
    sample(now);
    settle_without_waiting();
    const auto baselines = ledger_->baselines();
    meters_.reset();
    hardware_ = std::move(hardware);
    open_books(now);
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

Sampler::JobKey Sampler::begin_job(MonoTime at) {
    const JobKey key = next_key_++;
    jobs_.try_emplace(key, ledger_->open(key, at), hardware_, calendar_, interval_);
    return key;
}

void Sampler::forget_job(JobKey key) {
    jobs_.erase(key);
    ledger_->close(key);
}

MonoTime Sampler::next_due() const {
    MonoTime due = next_tick_;
    for (const auto& [key, job] : jobs_) {
        if (!job.tenure().end) due = std::min({due, job.next_point(), job.next_early_reading().value_or(due)});
    }
    if (!marks_.empty()) due = std::min(due, marks_.front() + MeterBank::patience);
    return due;
}

void Sampler::tick(MonoTime now) {
    std::optional<MonoTime> due;
    if (next_tick_ <= now) {
        due = next_tick_;
        next_tick_ = calendar_.next_multiple(now, std::min(interval_, longest_between_readings));
    }
    for (auto& [key, job] : jobs_) {
        if (job.tenure().end) continue;
        if (job.next_point() <= now) raise_to(due, std::optional{job.next_point()});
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
        const Tenure& tenure = entry.second.tenure();
        return entry.second.holding().cores_unknown() && !tenure.end && tenure.start < mark &&
               now < tenure.start + longest_wait_for_cores;
    });
}

// A span lasts until the next batch, or until the node's jobs change, so that any part of it is like the whole.
void Sampler::settle_first_mark() {
    const MonoTime from = ledger_->settled_until();
    const MonoTime mark = marks_.front();
    marks_.pop_front();
    const LedgerSpan span{calendar_.date(from), calendar_.date(mark), ledger_->settle(mark)};
    std::vector<JobKey> tenants;
    for (auto& [key, job] : jobs_) {
        job.publish(mark, ledger_->meters(), meters_->gpus());
        if (job.tenure().start < mark && job.tenure().end.value_or(mark) > from) tenants.push_back(key);
    }
    if (mark <= from) return;
    const bool continues = !spans_.empty() && spans_.back().to == span.from;
    // A flood of short jobs must not become a flood of rows.
    if (continues && (tenants == tenants_of_last_span_ || spans_.back().to - spans_.back().from < 1s)) {
        spans_.back().to = span.to;
        spans_.back().balance += span.balance;
    } else {
        spans_.push_back(span);
    }
    tenants_of_last_span_ = std::move(tenants);
}

void Sampler::settle(MonoTime now, bool urgent) {
    meters_->collect();
    while (!marks_.empty()) {
        const MonoTime mark = marks_.front();
        if (!meters_->all_reach(mark) && mark + MeterBank::patience > now) break;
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
