#include "store/database/series_codec.hpp"

#include <numeric>
#include <utility>

#include "store/database/range_coder.hpp"

// A block is the number of series, and for each: its metric; its device, or which earlier series has it; its times, as
// changes in their spacing, unless they are those of the series before; the greatest divisor of its values, which for
// memory is a page; and each point, as a gap or as its distance from a forecast. Arithmetic wraps.
namespace sjoule {
namespace {

using coding::NumberOdds;
using coding::Odds;

constexpr std::uint64_t most_points = 50'000'000;
constexpr const char* damaged = "a block of series is damaged";

std::uint64_t folded(std::uint64_t difference) { return (difference << 1U) ^ (0 - (difference >> 63U)); }
std::uint64_t unfolded(std::uint64_t code) { return (code >> 1U) ^ (0 - (code & 1U)); }
std::uint64_t to_bits(WallTime time) { return static_cast<std::uint64_t>(time.time_since_epoch().count()); }
WallTime time_of(std::uint64_t bits) { return WallTime{WallTime::duration{static_cast<std::int64_t>(bits)}}; }

// The last value suits a level that drifts, and the median of the last five suits noise about a level.
class Forecast {
public:
    explicit Forecast(bool by_median) : by_median_{by_median} {}

    [[nodiscard]] std::uint64_t next() const {
        const auto& [a, b, c, d, last] = recent_;
        if (!by_median_) return last;
        // Neither the least nor the greatest of four can be the median of five.
        const std::uint64_t low = std::max(std::min(a, b), std::min(c, d));
        const std::uint64_t high = std::min(std::max(a, b), std::max(c, d));
        return std::clamp(last, std::min(low, high), std::max(low, high));
    }

    void see(std::uint64_t value) {
        if (std::exchange(is_new_, false)) recent_.fill(value);
        recent_ = {recent_[1], recent_[2], recent_[3], recent_[4], value};
    }

private:
    bool by_median_;
    bool is_new_ = true;
    std::array<std::uint64_t, 5> recent_{};
};

bool has_times_of(const Series& series, const Series& other) {
    return series.start == other.start && std::ranges::equal(series.points, other.points, {}, &Point::end, &Point::end);
}

void write_device(coding::Encoder& out, NumberOdds& counts, const std::vector<Series>& all, const Series& series) {
    const auto first = std::ranges::find(all, series.device, &Series::device);
    out.number(counts, &*first == &series ? 0 : static_cast<std::uint64_t>(first - all.begin()) + 1);
    if (&*first != &series) return;
    out.number(counts, series.device.size());
    for (const char letter : series.device) out.digits(static_cast<unsigned char>(letter), 8);
}

void write_times(coding::Encoder& out, NumberOdds& counts, const Series& series) {
    out.number(counts, to_bits(series.start));
    out.number(counts, series.points.size());
    NumberOdds changes;
    std::uint64_t end = to_bits(series.start);
    std::uint64_t span = 0;
    for (const Point& point : series.points) {
        const std::uint64_t next_span = to_bits(point.end) - std::exchange(end, to_bits(point.end));
        out.number(changes, folded(next_span - std::exchange(span, next_span)));
    }
}

void write_values(coding::Encoder& out, NumberOdds& counts, const Series& series) {
    std::uint64_t unit = 0;
    for (const Point& point : series.points) {
        if (unit != 1) unit = std::gcd(unit, static_cast<std::uint64_t>(point.value.value_or(0)));
    }
    unit = std::max<std::uint64_t>(unit, 1);
    const auto visit_points = [&](bool by_median, auto&& visit) {
        Forecast forecast{by_median};
        for (const Point& point : series.points) {
            const std::uint64_t value = static_cast<std::uint64_t>(point.value.value_or(0)) / unit;
            visit(!point.value, folded(value - forecast.next()));
            if (point.value) forecast.see(value);
        }
    };
    const auto digits_with = [&](bool by_median) {
        std::uint64_t digits = 0;
        visit_points(by_median, [&](bool is_gap, std::uint64_t miss) { digits += is_gap ? 0 : std::bit_width(miss); });
        return digits;
    };
    const bool by_median = digits_with(true) < digits_with(false);
    out.number(counts, unit - 1);
    out.digits(by_median ? 1 : 0, 1);
    std::array<Odds, 2> gaps;
    NumberOdds misses;
    bool after_gap = false;
    visit_points(by_median, [&](bool is_gap, std::uint64_t miss) {
        out.bit(gaps.at(std::exchange(after_gap, is_gap) ? 1 : 0), is_gap);
        if (!is_gap) out.number(misses, miss);
    });
}

bool read_device(coding::Decoder& in, NumberOdds& counts, std::vector<Series>& all) {
    const std::uint64_t earlier = in.number(counts);
    if (earlier >= all.size()) return false;
    std::string& device = all.back().device;
    if (earlier > 0) {
        device = all[earlier - 1].device;
        return true;
    }
    for (std::uint64_t left = in.number(counts); left > 0 && !in.ran_over(); --left)
        device += static_cast<char>(in.digits(8));
    return true;
}

void read_times(coding::Decoder& in, NumberOdds& counts, Series& series) {
    std::uint64_t end = in.number(counts);
    series.start = time_of(end);
    NumberOdds changes;
    std::uint64_t span = 0;
    for (std::uint64_t left = std::min(in.number(counts), most_points); left > 0 && !in.ran_over(); --left) {
        span += unfolded(in.number(changes));
        series.points.push_back({time_of(end += span), std::nullopt});
    }
}

void read_values(coding::Decoder& in, NumberOdds& counts, Series& series) {
    const std::uint64_t unit = in.number(counts) + 1;
    Forecast forecast{in.digits(1) == 1};
    std::array<Odds, 2> gaps;
    NumberOdds misses;
    bool is_gap = false;
    for (Point& point : series.points) {
        point.value.reset();
        is_gap = in.bit(gaps.at(is_gap ? 1 : 0));
        if (is_gap) continue;
        const std::uint64_t value = forecast.next() + unfolded(in.number(misses));
        forecast.see(value);
        point.value = static_cast<std::int64_t>(value * unit);
    }
}

}  // namespace

std::string pack_series(const std::vector<Series>& all) {
    coding::Encoder out;
    NumberOdds counts;
    out.number(counts, all.size());
    const Series* before = nullptr;
    for (const Series& series : all) {
        out.digits(static_cast<std::uint64_t>(series.metric), 8);
        write_device(out, counts, all, series);
        const bool same_times = before != nullptr && has_times_of(series, *before);
        if (before != nullptr) out.digits(same_times ? 1 : 0, 1);
        if (!same_times) write_times(out, counts, series);
        write_values(out, counts, series);
        before = &series;
    }
    return std::move(out).finish();
}

Result<std::vector<Series>> unpack_series(BlockFormat format, std::string_view block) {
    if (format != BlockFormat::range_coded) return fail(damaged);
    coding::Decoder in{block};
    NumberOdds counts;
    std::vector<Series> all;
    std::uint64_t points = 0;
    for (std::uint64_t left = in.number(counts); left > 0; --left) {
        Series& series = all.emplace_back();
        series.metric = static_cast<Metric>(in.digits(8));
        if (!read_device(in, counts, all)) return fail(damaged);
        if (all.size() > 1 && in.digits(1) == 1) {
            series.start = all[all.size() - 2].start;
            series.points = all[all.size() - 2].points;
        } else {
            read_times(in, counts, series);
        }
        read_values(in, counts, series);
        points += series.points.size();
        if (points >= most_points || in.ran_over()) return fail(damaged);
    }
    if (!in.ended_exactly()) return fail(damaged);
    std::erase_if(all,
                  [](const Series& series) { return static_cast<std::size_t>(series.metric) >= metric_names.size(); });
    return all;
}

}  // namespace sjoule
