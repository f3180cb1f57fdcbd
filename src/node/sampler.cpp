#include "node/sampler.hpp"

#include <algorithm>

namespace sjoule {
namespace {

// However coarse the series, counters are read often enough that none wraps twice.
constexpr Duration longest_between_readings = 10s;
constexpr Duration longest_wait_for_meter = 5s;
constexpr Duration longest_wait_for_cores = 2s;
constexpr Duration punctual = 100ms;

std::vector<MeterInfo> infos_of(const Hardware& hardware) {
    std::vector<MeterInfo> infos;
    infos.reserve(hardware.found.meters.size());
    for (const auto& meter : hardware.found.meters) infos.push_back(meter->info());
    return infos;
}

}  // namespace

Sampler::Sampler(Hardware hardware, Duration interval, MonoTime now, WallTime date,
                 const std::function<void()>& on_slow_reading)
    : hardware_{std::move(hardware)},
      interval_{interval},
      ledger_{infos_of(hardware_), hardware_.topology, now},
      activity_(hardware_.found.meters.size()),
      faults_(activity_.size()) {
    follow_wall_clock(now, date);
    next_tick_ = calendar_.next_multiple(now, std::min(interval_, longest_between_readings));
    for (std::size_t index = 0; index < activity_.size(); ++index) {
        const auto& meter = hardware_.found.meters[index];
        if (meter->info().can_block) slow_meters_.try_emplace(index, meter, on_slow_reading);
    }
    sample(now);
}

void Sampler::follow_wall_clock(MonoTime now, WallTime date) {
    const auto error = date - calendar_.date(now);
    if (std::chrono::abs(error) > 500ms) calendar_.wall_less_mono += error;
}

Sampler::JobKey Sampler::begin_job(MonoTime at) {
    const JobKey key = next_key_++;
    jobs_.try_emplace(key, ledger_.open(key, at), hardware_, calendar_, interval_);
    return key;
}

void Sampler::forget_job(JobKey key) {
    jobs_.erase(key);
    ledger_.close(key);
}

MonoTime Sampler::next_due() const {
    MonoTime due = next_tick_;
    for (const auto& [key, job] : jobs_) {
        if (!job.tenure().end) due = std::min({due, job.next_point(), job.next_early_reading().value_or(due)});
    }
    if (!marks_.empty()) due = std::min(due, marks_.front() + longest_wait_for_meter);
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
    const MonoTime last_mark = marks_.empty() ? ledger_.settled_until() : marks_.back();
    read_all(now - *due < punctual && *due > last_mark ? *due : now, now);
}

void Sampler::read_all(MonoTime mark, MonoTime now) {
    for (auto& [index, thread] : slow_meters_) thread.request();
    for (std::size_t index = 0; index < activity_.size(); ++index) {
        if (!slow_meters_.contains(index)) record(index, now, hardware_.found.meters[index]->read());
    }
    for (auto& [key, job] : jobs_) job.read(mark, now);
    const auto cpu_time = hardware_.cpu_time();
    std::optional<std::int64_t> growth;
    if (cpu_time && node_cpu_time_) growth = std::max(Duration{}, *cpu_time - *node_cpu_time_).count();
    node_cpu_time_ = cpu_time;
    ledger_.node_cpu_microseconds().add(now, growth);
    marks_.push_back(mark);
}

void Sampler::record(std::size_t meter, MonoTime at, const Result<Reading>& reading) {
    if (reading) {
        ledger_.meters().record(meter, *reading);
        faults_[meter].recovered(hardware_.found.meters[meter]->info().name + " can be read again");
    } else {
        ledger_.meters().record_failure(meter, at);
        faults_[meter].fault(reading.error().message + ". Its energy is a gap until it can be read.");
    }
    activity_[meter] = reading ? reading->gpu : GpuActivity{};
}

void Sampler::collect_slow_readings() {
    for (auto& [index, thread] : slow_meters_) {
        for (const auto& outcome : thread.take_outcomes()) record(index, outcome.at, outcome.reading);
    }
}

void Sampler::wait_for_slow_meters(MonoTime deadline) {
    for (auto& [index, thread] : slow_meters_) thread.wait_until_idle(deadline);
    collect_slow_readings();
}

bool Sampler::awaits_cores(MonoTime mark, MonoTime now) const {
    return std::any_of(jobs_.begin(), jobs_.end(), [&](const auto& entry) {
        const Tenure& tenure = entry.second.tenure();
        return entry.second.holding().cores_unknown() && !tenure.end && tenure.start < mark &&
               now < tenure.start + longest_wait_for_cores;
    });
}

void Sampler::settle(MonoTime now, bool urgent) {
    collect_slow_readings();
    for (; !marks_.empty(); marks_.pop_front()) {
        const MonoTime mark = marks_.front();
        if (!ledger_.meters().all_reach(mark) && mark + longest_wait_for_meter > now) return;
        if (!urgent && awaits_cores(mark, now)) return;
        const WallTime quarter = quarter_of(calendar_.date(ledger_.settled_until()));
        quarters_[quarter] += ledger_.settle(mark);
        for (auto& [key, job] : jobs_) job.publish(mark, activity_);
    }
}

}  // namespace sjoule
