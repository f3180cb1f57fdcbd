#include "store/database/series_codec.hpp"

#include <utility>

#include "store/database/range_coder.hpp"
#include "store/database/series_residuals.hpp"

// A range-coded block holds the number of series, and then these fields for each series.
//   metric
//   device    its name, or the position of an earlier series that has the same one
//   times     delta-of-delta coded, unless they equal those of the series before
//   divisor   the greatest common divisor of the values
//   points    a gap flag, and the residual from a predictor
namespace sjoule {
namespace {

using coding::BitModel;
using coding::IntegerModel;

void write_device(coding::Encoder& out, IntegerModel& header, const std::vector<Series>& all, const Series& series) {
    const auto first = std::ranges::find(all, series.device, &Series::device);
    out.integer(header, &*first == &series ? 0 : static_cast<std::uint64_t>(first - all.begin()) + 1);
    if (&*first != &series) return;
    out.integer(header, series.device.size());
    for (const char letter : series.device) out.direct_bits(static_cast<unsigned char>(letter), 8);
}

void write_times(coding::Encoder& out, IntegerModel& header, const Series& series) {
    out.integer(header, coding::to_bits(series.start));
    out.integer(header, series.points.size());
    IntegerModel changes;
    for (const std::uint64_t change : coding::changes_of_span(series)) out.integer(changes, change);
}

void write_values(coding::Encoder& out, IntegerModel& header, const Series& series) {
    const coding::Residuals residuals = coding::residuals_of(series);
    out.integer(header, residuals.unit - 1);
    out.direct_bits(residuals.by_median ? 1 : 0, 1);
    std::array<BitModel, 2> gaps;
    IntegerModel model;
    bool after_gap = false;
    auto code = residuals.codes.begin();
    for (const Point& point : series.points) {
        out.bit(gaps.at(std::exchange(after_gap, !point.value) ? 1 : 0), !point.value);
        if (point.value) out.integer(model, *code++);
    }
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
    series.start = coding::time_of(end);
    IntegerModel changes;
    std::uint64_t span = 0;
    for (std::uint64_t left = std::min(in.integer(header), coding::most_points); left > 0 && !in.overran(); --left) {
        span += coding::zigzag_decode(in.integer(changes));
        series.points.push_back({coding::time_of(end += span), std::nullopt});
    }
}

void read_values(coding::Decoder& in, IntegerModel& header, Series& series) {
    const std::uint64_t unit = in.integer(header) + 1;
    coding::Predictor predictor{in.direct_bits(1) == 1};
    std::array<BitModel, 2> gaps;
    IntegerModel residuals;
    bool is_gap = false;
    for (Point& point : series.points) {
        point.value.reset();
        is_gap = in.bit(gaps.at(is_gap ? 1 : 0));
        if (is_gap) continue;
        const std::uint64_t value = predictor.predict() + coding::zigzag_decode(in.integer(residuals));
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
        const bool same_times = before != nullptr && coding::has_times_of(series, *before);
        if (before != nullptr) out.direct_bits(same_times ? 1 : 0, 1);
        if (!same_times) write_times(out, header, series);
        write_values(out, header, series);
        before = &series;
    }
    return std::move(out).finish();
}

Result<std::vector<Series>> unpack_range_coded(std::string_view block, std::size_t most) {
    coding::Decoder in{block};
    IntegerModel header;
    std::vector<Series> all;
    std::uint64_t points = 0;
    for (std::uint64_t left = in.integer(header); left > 0; --left) {
        if (all.size() == most) return all;
        Series& series = all.emplace_back();
        series.metric = static_cast<Metric>(in.direct_bits(8));
        if (!read_device(in, header, all)) return fail(coding::damaged_block);
        if (all.size() > 1 && in.direct_bits(1) == 1) {
            series.start = all[all.size() - 2].start;
            series.points = all[all.size() - 2].points;
        } else {
            read_times(in, header, series);
        }
        read_values(in, header, series);
        points += series.points.size();
        if (points >= coding::most_points || in.overran()) return fail(coding::damaged_block);
    }
    if (!in.ended_exactly()) return fail(coding::damaged_block);
    return all;
}

}  // namespace sjoule
