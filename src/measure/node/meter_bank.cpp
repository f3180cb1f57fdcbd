#include "measure/node/meter_bank.hpp"

#include <fmt/core.h>

#include "core/system/log.hpp"

namespace sjoule {
namespace {

// A meter that comes and goes must not fill the log.
constexpr Duration fault_clears_after = 30s;

std::string title(const MeterInfo& meter) { return fmt::format("{} ({})", meter.name, meter.source); }

// A BMC may take seconds to answer, and one lost answer costs a time-out and a new login.
Duration longest_hold(const MeterInfo& meter) {
    return std::max<Duration>(meter.part == Part::rest ? 20s : MeterBank::patience, 3 * meter.poll_every);
}

}  // namespace

MeterBank::MeterBank(const std::vector<std::shared_ptr<Meter>>& meters, MeterTree& tree, MonoTime now,
                     const std::function<void()>& on_slow_reading)
    : tree_{tree}, slots_(meters.size()) {
    for (std::size_t index = 0; index < meters.size(); ++index) {
        Slot& slot = slots_[index];
        slot.meter = meters[index];
        slot.heard_at = now;
        if (!slot.meter->info().can_block) continue;
        slot.thread = std::make_unique<MeterThread>(slot.meter, slot.polled() ? nullptr : on_slow_reading);
    }
}

void MeterBank::record(std::size_t meter, Reading reading) {
    Slot& slot = slots_[meter];
    // A reading from a thread can be a moment older than the value that was held in its place.
    slot.recorded_until = reading.at = std::max(reading.at, slot.recorded_until);
    tree_.record(meter, reading);
}

void MeterBank::record_gap(std::size_t meter, MonoTime at) {
    Slot& slot = slots_[meter];
    slot.recorded_until = std::max(at, slot.recorded_until);
    tree_.record_failure(meter, at);
    if (const auto latest = std::exchange(slot.latest, std::nullopt)) {
        for (const auto& [uuid, activity] : latest->gpus) gpus_.interrupt(uuid);
    }
}

void MeterBank::set_gpu_use(GpuUse use, MonoTime held_since, MonoTime now) {
    if (use == gpu_use_) return;
    collect();
    const GpuUse before = std::exchange(gpu_use_, use);
    if (before == GpuUse::reading) closed_at_ = now;
    if (before == GpuUse::resting) held_since_ = held_since;
    if (use == GpuUse::resting) has_rested_ = true;
    if (use == GpuUse::reading) {
        reopened_at_ = now;
        reopened_after_rest_ = std::exchange(has_rested_, false);
    }
    for (std::size_t index = 0; index < slots_.size(); ++index) {
        Slot& slot = slots_[index];
        if (!slot.thread) continue;
        slot.thread->follow_activity(use != GpuUse::resting && !is_closed(slot));
        if (!slot.meter->needs_nvml()) continue;
        if (use == GpuUse::resting) tree_.release(index, now);
        if (before == GpuUse::resting) {
            tree_.reclaim(index, held_since);
            // The memory of an earlier job must not count towards a new one's peak.
            for (const auto& [uuid, activity] : slot.latest.value_or(Reading{}).gpus) gpus_.interrupt(uuid);
        }
        if (use == GpuUse::reading) slot.rejoining = true;
        if (use == GpuUse::reading || before == GpuUse::reading) slot.thread->request();
    }
}

bool MeterBank::awaits_nvml() const {
    return std::ranges::any_of(slots_,
                               [](const Slot& slot) { return slot.meter->needs_nvml() && slot.thread->has_pending(); });
}

// The counter tells of a pause. It does not tell a job's part of a rest, so there the first reading of power stands
// for the moment that NVML took to open, as that of a polled meter stands until the next.
void MeterBank::rejoin(std::size_t meter, const Reading& reading) {
    Slot& slot = slots_[meter];
    const Duration away = reading.at - std::exchange(slot.heard_at, reading.at);
    const Duration bridged = reopened_after_rest_ ? 1s : longest_pause + 2 * patience;
    if (slot.latest && reading.counter && !slot.polled() && away <= bridged) {
        tree_.trust_next_span(meter, away);
        return;
    }
    const MonoTime from = std::max(held_since_, reading.at - patience);
    record_gap(meter, from);
    if (reading.watts) record(meter, {from, std::nullopt, reading.watts, {}});
}

void MeterBank::take(std::size_t meter, MonoTime at, const Result<Reading>& reading) {
    Slot& slot = slots_[meter];
    if (!reading && is_closed(slot)) return;
    if (reading && slot.rejoining && at >= reopened_at_) {
        slot.rejoining = false;
        rejoin(meter, *reading);
    }
    slot.failure = reading ? "" : reading.error().message;
    // One missed poll is no gap, since the last value holds for a few.
    if (!reading && slot.polled()) return;
    slot.silent = false;
    if (!reading) {
        record_gap(meter, at);
        return;
    }
    if (slot.polled() && at - slot.heard_at > longest_hold(slot.meter->info())) record_gap(meter, reading->at);
    slot.latest = *reading;
    slot.heard_at = at;
    gpus_.add(reading->at, reading->gpus);
    record(meter, *reading);
}

void MeterBank::hold_last_value(std::size_t meter, MonoTime now) {
    Slot& slot = slots_[meter];
    slot.silent = now - slot.heard_at > longest_hold(slot.meter->info());
    if (slot.silent || !slot.latest) {
        record_gap(meter, now);
        return;
    }
    Reading held = *slot.latest;
    held.at = now;
    gpus_.hold(now, held.gpus);
    record(meter, std::move(held));
}

void MeterBank::collect() {
    for (std::size_t index = 0; index < slots_.size(); ++index) {
        if (!slots_[index].thread) continue;
        for (const auto& [at, reading] : slots_[index].thread->take_outcomes()) {
            take(index, reading ? reading->at : at, reading);
        }
    }
}

void MeterBank::read_all(MonoTime now) {
    collect();
    for (std::size_t index = 0; index < slots_.size(); ++index) {
        const Slot& slot = slots_[index];
        if (!slot.thread || is_closed(slot)) continue;
        if (slot.polled() && !slot.rejoining) {
            hold_last_value(index, now);
        } else {
            slot.thread->request();
            if (slot.silent) record_gap(index, now);
        }
    }
    for (std::size_t index = 0; index < slots_.size(); ++index) {
        if (!slots_[index].thread) take(index, now, slots_[index].meter->read());
    }
    review(now);
}

void MeterBank::wait_for_slow_meters(MonoTime deadline) {
    for (const Slot& slot : slots_) {
        const bool awaited = !slot.polled() || slot.rejoining || (!slot.latest && slot.failure.empty());
        if (slot.thread && awaited && !slot.silent) slot.thread->wait_until_idle(deadline);
    }
    collect();
}

std::optional<MonoTime> MeterBank::deadline_of(std::size_t meter, MonoTime time) const {
    const Slot& slot = slots_[meter];
    if (slot.recorded_until >= time || tree_.is_released_at(meter, time)) return std::nullopt;
    if (!slot.meter->needs_nvml()) return time + patience;
    if (!is_closed(slot)) return std::max(time, reopened_at_) + patience;
    if (time <= closed_at_ && slot.thread->has_pending()) return closed_at_ + patience;
    if (gpu_use_ == GpuUse::resting || time <= hurried_until_) return std::nullopt;
    return has_rested_ ? held_since_ + patience : closed_at_ + (slot.polled() ? patience : longest_pause);
}

std::optional<MonoTime> MeterBank::deadline_for(MonoTime time) const {
    std::optional<MonoTime> latest;
    for (std::size_t index = 0; index < slots_.size(); ++index) raise_to(latest, deadline_of(index, time));
    return latest;
}

void MeterBank::give_up_on_late_meters(MonoTime time, MonoTime now) {
    for (std::size_t index = 0; index < slots_.size(); ++index) {
        if (is_closed(slots_[index]) || !deadline_of(index, time)) continue;
        slots_[index].silent = true;
        record_gap(index, now);
    }
}

std::string MeterBank::fault(std::size_t meter) const {
    const Slot& slot = slots_.at(meter);
    if (is_closed(slot)) return "";
    if (!slot.failure.empty() && (slot.silent || !slot.latest)) return slot.failure;
    if (slot.silent) return title(slot.meter->info()) + " does not answer";
    const std::string_view judged = tree_.fault(meter);
    return judged.empty() ? "" : fmt::format("{}: its {}", title(slot.meter->info()), judged);
}

void MeterBank::review(MonoTime now) {
    for (std::size_t index = 0; index < slots_.size(); ++index) {
        Slot& slot = slots_[index];
        if (is_closed(slot)) continue;
        if (const std::string now_wrong = fault(index); !now_wrong.empty()) {
            slot.faulty_at = now;
            if (!slot.logged.insert(now_wrong).second) continue;
            log_line(now_wrong + (tree_.proven(index) ? ". Meanwhile the next source serves, or there is a gap."
                                                      : ". It is not used unless that changes."));
        } else if (!slot.logged.empty() && now - slot.faulty_at >= fault_clears_after) {
            slot.logged.clear();
            log_line(title(slot.meter->info()) + " gives good readings again");
        }
    }
}

}  // namespace sjoule
