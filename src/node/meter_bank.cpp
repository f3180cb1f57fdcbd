#include "node/meter_bank.hpp"

#include <fmt/core.h>

#include "system/log.hpp"

namespace sjoule {
namespace {

// A meter that comes and goes must not fill the log.
constexpr Duration sound_for = 30s;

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

void MeterBank::take(std::size_t meter, MonoTime at, const Result<Reading>& reading) {
    Slot& slot = slots_[meter];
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
        if (!slot.thread) continue;
        if (slot.polled()) {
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
        const bool awaited = !slot.polled() || (!slot.latest && slot.failure.empty());
        if (slot.thread && awaited && !slot.silent) slot.thread->wait_until_idle(deadline);
    }
    collect();
}

bool MeterBank::all_reach(MonoTime time) const {
    return std::all_of(slots_.begin(), slots_.end(), [&](const Slot& slot) { return slot.recorded_until >= time; });
}

void MeterBank::give_up_on_late_meters(MonoTime time, MonoTime now) {
    for (std::size_t index = 0; index < slots_.size(); ++index) {
        if (slots_[index].recorded_until >= time) continue;
        slots_[index].silent = true;
        record_gap(index, now);
    }
}

std::string MeterBank::fault(std::size_t meter) const {
    const Slot& slot = slots_.at(meter);
    if (!slot.failure.empty() && (slot.silent || !slot.latest)) return slot.failure;
    if (slot.silent) return title(slot.meter->info()) + " does not answer";
    const std::string_view judged = tree_.fault(meter);
    return judged.empty() ? "" : fmt::format("{}: its {}", title(slot.meter->info()), judged);
}

void MeterBank::review(MonoTime now) {
    for (std::size_t index = 0; index < slots_.size(); ++index) {
        Slot& slot = slots_[index];
        if (const std::string now_wrong = fault(index); !now_wrong.empty()) {
            slot.faulty_at = now;
            if (!slot.logged.insert(now_wrong).second) continue;
            log_line(now_wrong + (tree_.proven(index) ? ". Meanwhile the next source serves, or there is a gap."
                                                      : ". It is not used unless that changes."));
        } else if (!slot.logged.empty() && now - slot.faulty_at >= sound_for) {
            slot.logged.clear();
            log_line(title(slot.meter->info()) + " gives good readings again");
        }
    }
}

}  // namespace sjoule
