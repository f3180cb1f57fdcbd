#include "store/database/series_codec.hpp"

#include <numeric>
#include <utility>

#include "store/database/range_coder.hpp"

// A block holds the number of series, and then these fields for each series. All arithmetic wraps.
//   metric
//   device    its name, or the position of an earlier series that has the same one
//   times     delta-of-delta coded, unless they equal those of the series before
//   divisor   the greatest common divisor of the values, which for memory is the page size
//   points    a gap flag, and the residual from a predictor
namespace sjoule {
namespace {

using coding::BitModel;
using coding::IntegerModel;

constexpr std::uint64_t most_points = 50'000'000;
constexpr const char* damaged = "a block of series is damaged";

std::uint64_t zigzag_encode(std::uint64_t difference) { return (difference << 1U) ^ (0 - (difference >> 63U)); }
std::uint64_t zigzag_decode(std::uint64_t code) { return (code >> 1U) ^ (0 - (code & 1U)); }
std::uint64_t to_bits(WallTime time) { return static_cast<std::uint64_t>(time.time_since_epoch().count()); }
WallTime time_of(std::uint64_t bits) { return WallTime{WallTime::duration{static_cast<std::int64_t>(bits)}}; }

// The last value suits a level that drifts, and the median of the last five suits noise about a level.
class Predictor {
public:
    explicit Predictor(bool by_median) : by_median_{by_median} {}

    [[nodiscard]] std::uint64_t predict() const {
        const auto& [a, b, c, d, last] = recent_;
        if (!by_median_) return last;
        // Neither the least nor the greatest of four can be the median of five.
        const std::uint64_t low = std::max(std::min(a, b), std::min(c, d));
        const std::uint64_t high = std::min(std::max(a, b), std::max(c, d));
        return std::clamp(last, std::min(low, high), std::max(low, high));
    }

    void update(std::uint64_t value) {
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

void write_device(coding::Encoder& out, IntegerModel& header, const std::vector<Series>& all, const Series& series) {
    const auto first = std::ranges::find(all, series.device, &Series::device);
    out.integer(header, &*first == &series ? 0 : static_cast<std::uint64_t>(first - all.begin()) + 1);
    if (&*first != &series) return;
    out.integer(header, series.device.size());
    for (const char letter : series.device) out.direct_bits(static_cast<unsigned char>(letter), 8);
}

void write_times(coding::Encoder& out, IntegerModel& header, const Series& series) {
    out.integer(header, to_bits(series.start));
    out.integer(header, series.points.size());
    IntegerModel changes;
    std::uint64_t end = to_bits(series.start);
    std::uint64_t span = 0;
    for (const Point& point : series.points) {
        const std::uint64_t next_span = to_bits(point.end) - std::exchange(end, to_bits(point.end));
        out.integer(changes, zigzag_encode(next_span - std::exchange(span, next_span)));
    }
}

void write_values(coding::Encoder& out, IntegerModel& header, const Series& series) {
    std::uint64_t unit = 0;
    for (const Point& point : series.points) {
        if (unit != 1) unit = std::gcd(unit, static_cast<std::uint64_t>(point.value.value_or(0)));
    }
    unit = std::max<std::uint64_t>(unit, 1);
    const auto visit_points = [&](bool by_median, auto&& visit) {
        Predictor predictor{by_median};
        for (const Point& point : series.points) {
            const std::uint64_t value = static_cast<std::uint64_t>(point.value.value_or(0)) / unit;
            visit(!point.value, zigzag_encode(value - predictor.predict()));
            if (point.value) predictor.update(value);
        }
    };
    const auto bits_with = [&](bool by_median) {
        std::uint64_t bits = 0;
        visit_points(by_median,
                     [&](bool is_gap, std::uint64_t residual) { bits += is_gap ? 0 : std::bit_width(residual); });
        return bits;
    };
    const bool by_median = bits_with(true) < bits_with(false);
    out.integer(header, unit - 1);
    out.direct_bits(by_median ? 1 : 0, 1);
    std::array<BitModel, 2> gaps;
    IntegerModel residuals;
    bool after_gap = false;
    visit_points(by_median, [&](bool is_gap, std::uint64_t residual) {
        out.bit(gaps.at(std::exchange(after_gap, is_gap) ? 1 : 0), is_gap);
        if (!is_gap) out.integer(residuals, residual);
    });
}

bool read_device(coding::Decoder& in, IntegerModel& header, std::vector<Series>& all) {
    const std::uint64_t earlier = in.integer(header);
    if (earlier >= all.size()) return false;
    std::string& device = all.back().device;
    if (earlier > 0) {
        device = all[earlier - 1].device;
        return true;
    }
    for (std::uint64_t left = in.integer(header); left > 0 && !in.overran(); --left)
        device += static_cast<char>(in.direct_bits(8));
    return true;
}

void read_times(coding::Decoder& in, IntegerModel& header, Series& series) {
    std::uint64_t end = in.integer(header);
    series.start = time_of(end);
    IntegerModel changes;
    std::uint64_t span = 0;
    for (std::uint64_t left = std::min(in.integer(header), most_points); left > 0 && !in.overran(); --left) {
        span += zigzag_decode(in.integer(changes));
        series.points.push_back({time_of(end += span), std::nullopt});
    }
}

void read_values(coding::Decoder& in, IntegerModel& header, Series& series) {
    const std::uint64_t unit = in.integer(header) + 1;
    Predictor predictor{in.direct_bits(1) == 1};
    std::array<BitModel, 2> gaps;
    IntegerModel residuals;
    bool is_gap = false;
    for (Point& point : series.points) {
        point.value.reset();
        is_gap = in.bit(gaps.at(is_gap ? 1 : 0));
        if (is_gap) continue;
        const std::uint64_t value = predictor.predict() + zigzag_decode(in.integer(residuals));
        predictor.update(value);
        point.value = static_cast<std::int64_t>(value * unit);
    }
}

}  // namespace

std::string pack_series(const std::vector<Series>& all) {
    coding::Encoder out;
    IntegerModel header;
    out.integer(header, all.size());
    const Series* before = nullptr;
    for (const Series& series : all) {
        out.direct_bits(static_cast<std::uint64_t>(series.metric), 8);
        write_device(out, header, all, series);
        const bool same_times = before != nullptr && has_times_of(series, *before);
        if (before != nullptr) out.direct_bits(same_times ? 1 : 0, 1);
        if (!same_times) write_times(out, header, series);
        write_values(out, header, series);
        before = &series;
    }
    return std::move(out).finish();
}

Result<std::vector<Series>> unpack_series(BlockFormat format, std::string_view block) {
    if (format != BlockFormat::range_coded) return fail(damaged);
    coding::Decoder in{block};
    IntegerModel header;
    std::vector<Series> all;
    std::uint64_t points = 0;
    for (std::uint64_t left = in.integer(header); left > 0; --left) {
        Series& series = all.emplace_back();
        series.metric = static_cast<Metric>(in.direct_bits(8));
        if (!read_device(in, header, all)) return fail(damaged);
        if (all.size() > 1 && in.direct_bits(1) == 1) {
            series.start = all[all.size() - 2].start;
            series.points = all[all.size() - 2].points;
        } else {
            read_times(in, header, series);
        }
        read_values(in, header, series);
        points += series.points.size();
        if (points >= most_points || in.overran()) return fail(damaged);
    }
    if (!in.ended_exactly()) return fail(damaged);
    std::erase_if(all,
                  [](const Series& series) { return static_cast<std::size_t>(series.metric) >= metric_names.size(); });
    return all;
}

}  // namespace sjoule
