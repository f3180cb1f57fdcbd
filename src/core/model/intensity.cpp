#include "core/model/intensity.hpp"

#include <algorithm>

namespace sjoule {
namespace {

// The parts of `slots` that lie in none of `holes`.
IntensitySlots without(const IntensitySlots& slots, const IntensitySlots& holes) {
    IntensitySlots left;
    auto first = holes.begin();
    for (IntensitySlot rest : slots) {
        while (first != holes.end() && first->to <= rest.from) ++first;
        for (auto hole = first; hole != holes.end() && hole->from < rest.to; ++hole) {
            if (rest.from < hole->from) left.push_back({rest.from, hole->from, rest.intensity, rest.is_forecast});
            rest.from = hole->to;
        }
        if (rest.from < rest.to) left.push_back(rest);
    }
    return left;
}

IntensitySlots laid_on(const IntensitySlots& under, const IntensitySlots& top) {
    IntensitySlots all = without(under, top);
    all.insert(all.end(), top.begin(), top.end());
    std::sort(all.begin(), all.end(), [](const auto& a, const auto& b) { return a.from < b.from; });
    return all;
}

IntensitySlots actual_ones(IntensitySlots slots) {
    std::erase_if(slots, [](const IntensitySlot& slot) { return slot.is_forecast; });
    return slots;
}

}  // namespace

IntensitySeries::IntensitySeries(IntensitySlots slots) : slots_{std::move(slots)}, before_(1) {
    before_.reserve(slots_.size() + 1);
    for (const IntensitySlot& slot : slots_) {
        const std::int64_t ms = (slot.to - slot.from).count();
        const Sums last = before_.back();
        before_.push_back({last.weighted_ms + slot.intensity * static_cast<double>(ms), last.ms + ms,
                           last.forecasts + (slot.is_forecast ? 1 : 0)});
    }
}

std::span<const IntensitySlot> IntensitySeries::during(WallTime from, WallTime to) const {
    const auto first = std::partition_point(slots_.begin(), slots_.end(), [&](auto& slot) { return slot.to <= from; });
    return {first, std::partition_point(first, slots_.end(), [&](auto& slot) { return slot.from < to; })};
}

IntensitySeries::Stretch IntensitySeries::over(WallTime from, WallTime to) const {
    to = std::max(to, from + 1ms);
    const auto inside = during(from, to);
    if (inside.empty()) return {};
    const auto first = static_cast<std::size_t>(inside.data() - slots_.data());
    const std::size_t end = first + inside.size();
    // Only the slots in between come from the running sums, whose rounding would swamp a short period.
    Sums sum;
    const auto add = [&](const IntensitySlot& slot) {
        const std::int64_t ms = (std::min(to, slot.to) - std::max(from, slot.from)).count();
        sum.weighted_ms += slot.intensity * static_cast<double>(ms);
        sum.ms += ms;
    };
    add(inside.front());
    if (inside.size() > 1) {
        add(inside.back());
        sum.weighted_ms += before_[end - 1].weighted_ms - before_[first + 1].weighted_ms;
        sum.ms += before_[end - 1].ms - before_[first + 1].ms;
    }
    const auto known_ms = static_cast<double>(sum.ms);
    return {known_ms / static_cast<double>((to - from).count()), sum.weighted_ms / known_ms,
            before_[end].forecasts > before_[first].forecasts};
}

std::optional<double> IntensitySeries::mean(WallTime from, WallTime to) const {
    const Stretch stretch = over(from, to);
    return stretch.known_share < 1 ? std::nullopt : std::optional{stretch.mean};
}

WallTime IntensitySeries::known_until(WallTime from) const {
    for (const IntensitySlot& slot : during(from, WallTime::max())) {
        if (slot.from > from) break;
        from = slot.to;
    }
    return from;
}

IntensitySlots with_short_gaps_filled(const IntensitySlots& slots) {
    IntensitySlots filled;
    for (const IntensitySlot& slot : slots) {
        if (!filled.empty() && filled.back().to < slot.from && slot.from - filled.back().to <= 6h)
            filled.push_back({filled.back().to, slot.from, std::max(filled.back().intensity, slot.intensity), true});
        filled.push_back(slot);
    }
    return filled;
}

IntensitySlots overlaid(const IntensitySlots& older, const IntensitySlots& newer) {
    return laid_on(laid_on(older, newer), laid_on(actual_ones(older), actual_ones(newer)));
}

}  // namespace sjoule
