#include "node/step_watch.hpp"

#include <algorithm>

namespace sjoule {

constexpr Duration last_early_age = 4s;

StepWatch::StepWatch(StepAccount& account, std::unique_ptr<StepProbe> probe)
    : account_{account}, probe_{std::move(probe)} {
    account_.cpu_microseconds.add(account_.tenure.start, std::nullopt);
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
    memory_ = reading.memory;
    if (memory_) {
        found_ = true;
        raise_to(consumption_.peak_memory_bytes, std::optional{memory_->bytes});
        raise_to(consumption_.peak_cache_bytes, memory_->cache_bytes);
    }
    raise_to(kernel_peak_bytes_, reading.kernel_peak_bytes);
    raise_to(consumption_.oom_kills, reading.oom_kills);
    raise_to(consumption_.read_bytes, reading.read_bytes);
    raise_to(consumption_.write_bytes, reading.write_bytes);
    while (early_age_ <= last_early_age && account_.tenure.start + early_age_ <= now) early_age_ *= 2;
}

// Samples miss a spike. The largest process's peak does not, but counts mapped files, and the
// cgroup's peak counts page cache; so each is trusted only as far as the other allows.
void StepWatch::raise_peak_to_largest_process(MonoTime at) {
    std::int64_t peak = reaped_.largest_resident_bytes;
    if (kernel_peak_bytes_) {
        peak = std::min(peak, *kernel_peak_bytes_ - consumption_.peak_cache_bytes.value_or(0));
    } else if (at - account_.tenure.start > last_early_age) {
        return;
    }
    if (peak > 0) raise_to(consumption_.peak_memory_bytes, std::optional{peak});
}

void StepWatch::finish(MonoTime at) {
    read_cpu(at);
    read_rest(at);
    raise_peak_to_largest_process(at);
    account_.tenure.end = at;
    probe_.reset();
}

bool StepWatch::unwatched(MonoTime until) const { return !found_ && until - account_.tenure.start > last_early_age; }

std::optional<MonoTime> StepWatch::next_early_reading() const {
    if (!running() || early_age_ > last_early_age) return std::nullopt;
    return account_.tenure.start + early_age_;
}

}  // namespace sjoule
