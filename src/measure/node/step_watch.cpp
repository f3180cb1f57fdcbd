#include "measure/node/step_watch.hpp"

#include <algorithm>

namespace sjoule {

constexpr Duration last_early_age = 4s;
constexpr Duration most_helper_cpu_time = 500ms;

StepWatch::StepWatch(StepAccount& account, std::unique_ptr<StepProbe> probe, std::vector<int> slurm_gpus)
    : account_{account}, probe_{std::move(probe)}, slurm_gpus_{std::move(slurm_gpus)} {
    account_.cpu_microseconds.add(account_.lifetime.start, std::nullopt);
}

SavedStep StepWatch::save() const {
    const StepUsage usage{
        {},        {},   {}, {}, account_.cores, wait_status_, consumption_, account_.energy, account_.suspended,
        counters_, name_};
    return {usage, account_.lifetime.start, account_.lifetime.end, reaped_, slurm_gpus_};
}

void StepWatch::resume(const SavedStep& saved, MonoTime settled) {
    account_.lifetime.end = saved.end;
    account_.energy = saved.usage.energy;
    account_.suspended = saved.usage.suspended;
    account_.cpu_microseconds.add(settled, std::nullopt);
    reaped_ = saved.reaped;
    consumption_ = saved.usage.consumption;
    peak_.resume(consumption_);
    counters_ = saved.usage.counters;
    name_ = saved.usage.name;
    wait_status_ = saved.usage.wait_status;
    found_ = consumption_.peak_memory_bytes.has_value();
}

void StepWatch::note_reaped(const Reaped& reaped, std::optional<int> wait_status) {
    if (reaped.cpu_time >= reaped_.cpu_time) reaped_ = reaped;
    if (wait_status && wait_status_.value_or(0) == 0) wait_status_ = wait_status;
}

// Totals only rise: a sum over processes dips when one has been reaped and we have not yet heard.
void StepWatch::read_cpu(MonoTime now) {
    const Duration before = consumption_.cpu_time.value_or(Duration{});
    raise_to(consumption_.cpu_time, probe_->cpu_time(reaped_));
    if (wait_status_) raise_to(consumption_.cpu_time, std::optional{reaped_.cpu_time});
    account_.cpu_microseconds.add(now, (consumption_.cpu_time.value_or(Duration{}) - before).count());
}

void StepWatch::read_rest(MonoTime now) {
    const StepReading reading = probe_->read(reaped_);
    take(reading);
    mapped_file_bytes_ = reading.mapped_files.total_bytes;
    if (reading.memory && reading.charge)
        peak_.take(*reading.memory, *reading.charge, consumption_, [this] { return lower_bounds().io; });
    peak_.note_mapped_files(mapped_file_bytes_);
    peak_.raise(consumption_);
    while (early_age_ <= last_early_age && account_.lifetime.start + early_age_ <= now) early_age_ *= 2;
}

bool StepWatch::glance() {
    // Memory that is summed over processes, which has no cache, may be an old answer.
    const bool is_current = memory_ && memory_->cache_bytes && consumption_.cpu_time;
    if (is_current && consumption_.cpu_time == cpu_time_when_read_) return false;
    take(probe_->glance(reaped_));
    return true;
}

void StepWatch::take(const StepReading& reading) {
    cpu_time_when_read_ = consumption_.cpu_time;
    memory_ = reading.memory;
    if (memory_) {
        found_ = true;
        raise_to(consumption_.peak_memory_bytes, std::optional{memory_->bytes});
        raise_to(consumption_.peak_cache_bytes, memory_->cache_bytes);
    }
    most_mapped_bytes_ =
        std::max({most_mapped_bytes_, reading.mapped_files.largest_bytes, memory_ ? memory_->mapped_bytes : 0});
    raise_to(consumption_.oom_kills, reading.oom_kills);
    raise_to(consumption_.read_bytes, reading.read_bytes);
    raise_to(consumption_.write_bytes, reading.write_bytes);
}

// The largest process's own peak misses no spike. But it counts mapped files, and what its parent held before exec.
void StepWatch::raise_peak_to_largest_process() {
    // Cache that no read or write explains came in through a mapping, even if no sample saw that.
    const std::int64_t unexplained_bytes = consumption_.peak_cache_bytes.value_or(0) -
                                           consumption_.read_bytes.value_or(0) - consumption_.write_bytes.value_or(0);
    std::optional peak{reaped_.largest_resident_bytes - std::max(most_mapped_bytes_, unexplained_bytes)};
    lower_to(peak, peak_.kernel_peak_bytes());
    if (peak > 0) raise_to(consumption_.peak_memory_bytes, peak);
}

LowerBounds StepWatch::lower_bounds() {
    // The counters' helper is an orphan too, but its reading is not the job's.
    const Duration of_helper = counters_.empty() ? Duration{} : most_helper_cpu_time;
    const auto cpu_time = std::max(consumption_.cpu_time, probe_->cpu_time(reaped_));
    return probe_->lower_bounds(reaped_, cpu_time.value_or(Duration{}) - of_helper - slurms_unwaited_);
}

void StepWatch::finish(MonoTime at) {
    raise_peak_to_largest_process();
    peak_.take_unread_end(consumption_);
    peak_.note_largest_process(reaped_.largest_resident_bytes);
    peak_.raise(consumption_);
    account_.lifetime.end = at;
    probe_.reset();
}

bool StepWatch::unwatched(MonoTime until) const { return !found_ && until - account_.lifetime.start > last_early_age; }

std::optional<MonoTime> StepWatch::next_early_reading() const {
    if (!running() || early_age_ > last_early_age) return std::nullopt;
    return account_.lifetime.start + early_age_;
}

}  // namespace sjoule
