#include "jobs/totals/tariff.hpp"

#include <algorithm>
#include <bit>
#include <set>

namespace sjoule {
namespace {

using std::chrono::local_days;
using std::chrono::milliseconds;

constexpr milliseconds week_length = std::chrono::weeks{1};

double as_ms(milliseconds length) { return static_cast<double>(length.count()); }

void mix_into(std::uint64_t& hash, std::int64_t value) {
    hash = std::rotl((hash ^ static_cast<std::uint64_t>(value)) * 0x9e3779b97f4a7c15U, 29) + 1;
}

void mix_into(std::uint64_t& hash, std::span<const IntensitySlot> slots) {
    mix_into(hash, std::ssize(slots));
    for (const IntensitySlot& slot : slots) {
        for (const WallTime time : {slot.from, slot.to}) mix_into(hash, time.time_since_epoch().count());
        mix_into(hash, std::bit_cast<std::int64_t>(slot.intensity));
    }
}

bool holds_at(const PriceEntry& entry, std::size_t weekday, std::chrono::minutes time) {
    if (!entry.weekdays[weekday]) return false;
    return entry.from < entry.to ? entry.from <= time && time < entry.to : entry.from <= time || time < entry.to;
}

// By the entries that are in force on that date.
IntensitySeries week_of_prices(std::vector<PriceEntry> entries, local_days date, Real usual_price) {
    std::erase_if(entries, [&](const PriceEntry& entry) {
        return (entry.since && date < *entry.since) || (entry.until && date >= *entry.until);
    });
    std::set<std::chrono::minutes> edges{0h, 24h};
    for (const PriceEntry& entry : entries) edges.insert({entry.from, entry.to});
    IntensitySlots slots;
    for (std::size_t weekday = 0; weekday < 7; ++weekday) {
        const WallTime midnight{static_cast<int>(weekday) * 24h};
        for (auto edge = edges.begin(); *edge < 24h; ++edge) {
            const auto entry = std::find_if(entries.rbegin(), entries.rend(),
                                            [&](const PriceEntry& each) { return holds_at(each, weekday, *edge); });
            const Real price = entry != entries.rend() ? Real{entry->price_per_kwh} : usual_price;
            if (price) slots.push_back({midnight + *edge, midnight + *std::next(edge), *price});
        }
    }
    return IntensitySeries{std::move(slots)};
}

// The sum of the price over each millisecond, from a local time on.
Real price_ms_in_weeks(const IntensitySeries& week, milliseconds local_time, milliseconds length) {
    // 1970 began on a Thursday.
    const milliseconds from = ((local_time + 72h) % week_length + week_length) % week_length;
    const milliseconds to = from + length % week_length;
    double sum = 0;
    const auto add = [&](milliseconds first, milliseconds last, std::int64_t times) {
        if (times == 0 || last <= first) return true;
        const Real mean = week.mean(WallTime{first}, WallTime{last});
        sum += mean.value_or(0) * as_ms((last - first) * times);
        return mean.has_value();
    };
    const bool is_known = add(0ms, week_length, length / week_length) && add(from, std::min(to, week_length), 1) &&
                          add(0ms, to - week_length, 1);
    return is_known ? Real{sum} : std::nullopt;
}

}  // namespace

PriceSeries::PriceSeries(const std::vector<PriceEntry>& entries, const TimeZone& zone, Real usual_price,
                         IntensitySlots slots)
    : slots_{std::move(slots)} {
    std::set<local_days> dates;
    for (const PriceEntry& entry : entries) {
        if (entry.since) dates.insert(*entry.since);
        if (entry.until) dates.insert(*entry.until);
    }
    std::vector<WallTime> week_starts;  // Of all but the first.
    week_starts.reserve(dates.size());
    weeks_.reserve(dates.size() + 1);
    weeks_.push_back(week_of_prices(entries, local_days::min(), usual_price));
    for (const local_days date : dates) {
        week_starts.push_back(start_of_day(date, zone));
        weeks_.push_back(week_of_prices(entries, date, usual_price));
    }
    std::set<WallTime> starts{week_starts.begin(), week_starts.end()};
    for (const TimeZone::Change& change : zone.changes) starts.insert(from_unix_seconds(change.at_unix));
    eras_.reserve(starts.size() + 1);
    eras_.push_back({WallTime::min(), zone.first_offset * 1s, 0});
    for (const WallTime start : starts) {
        const auto week = std::ranges::upper_bound(week_starts, start) - week_starts.begin();
        eras_.push_back({start, zone.offset_at(to_unix_seconds(start)) * 1s, static_cast<std::size_t>(week)});
    }
    for (const IntensitySeries& week : weeks_) mix_into(entries_fingerprint_, week.slots());
    for (const auto& [from, offset, week] : eras_) {
        for (const std::int64_t value :
             {from.time_since_epoch().count(), offset.count(), static_cast<std::int64_t>(week)})
            mix_into(entries_fingerprint_, value);
    }
}

std::uint64_t PriceSeries::fingerprint(const TimeSpan& span) const {
    std::uint64_t hash = entries_fingerprint_;
    mix_into(hash, slots_.during(span.from, span.to + 1ms));
    return hash;
}

Real PriceSeries::price_ms_by_entries(const TimeSpan& span) const {
    double sum = 0;
    auto next = std::ranges::upper_bound(eras_, span.from, {}, &Era::from);
    for (WallTime from = span.from; from < span.to;) {
        const Era& era = *std::prev(next);
        const WallTime to = next == eras_.end() ? span.to : std::min(span.to, (next++)->from);
        const Real part = price_ms_in_weeks(weeks_[era.week], from.time_since_epoch() + era.offset, to - from);
        if (!part) return std::nullopt;
        sum += *part;
        from = to;
    }
    return sum;
}

Real PriceSeries::mean(const TimeSpan& span) const {
    const WallTime to = std::max(span.to, span.from + 1ms);
    const auto slotted = slots_.over(span.from, to);
    if (slotted.known_share == 1) return slotted.mean;
    double gaps = 0;
    WallTime from = span.from;
    const auto add_gap_until = [&](WallTime end) {
        const Real part = from < end ? price_ms_by_entries({from, end}) : Real{0};
        gaps += part.value_or(0);
        return part.has_value();
    };
    for (const IntensitySlot& slot : slots_.during(span.from, to)) {
        if (!add_gap_until(slot.from)) return std::nullopt;
        from = slot.to;
    }
    if (!add_gap_until(to)) return std::nullopt;
    return slotted.mean * slotted.known_share + gaps / as_ms(to - span.from);
}

Real PriceSeries::mean_for(const JobRecord& job, const TimeSpan& part) const {
    if (!job.mean_cpus) return mean(part);
    const TimeSpan run = span_of(job).value_or(part);
    const auto resized = time_of_resizing(job, run);
    if (!resized || *resized <= part.from || *resized >= part.to) return mean(part);
    const Real before = mean({part.from, *resized});
    const Real after = mean({*resized, part.to});
    if (!before || !after) return std::nullopt;
    return std::lerp(*after, *before, held_during(job, run, {part.from, *resized}) / held_during(job, run, part));
}

Real PriceSeries::mean_for(const JobRecord& job) const {
    const auto run = job.ran ? span_of(job) : std::nullopt;
    return run ? mean_for(job, *run) : std::nullopt;
}

}  // namespace sjoule
