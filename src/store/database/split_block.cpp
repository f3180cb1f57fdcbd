#include <limits>

#include "policy/decision/judged_metrics.hpp"
#include "store/database/golomb_coder.hpp"
#include "store/database/series_codec.hpp"
#include "store/database/series_residuals.hpp"

// A replay of the policy reads a month of a few series, which are about a quarter of all points. So a split block has
// those in Golomb codes, followed by a range-coded block of the others. The first part has the number of all series,
// and for each its metric and whether it is in this part. If it is, these fields follow.
//   device    its name, or the position of an earlier series in this part that has the same one
//   times     delta-of-delta coded, unless they equal those of the series before it in this part
//   gaps      whether there are any, and if so a number for each point, which is 1 for a gap
//   values    their divisor, their predictor, and the residual of each
namespace sjoule {
namespace {

using coding::GolombReader;
using coding::GolombWriter;

void write_golomb_series(GolombWriter& out, const Series& series, const std::vector<const Series*>& earlier) {
    const auto named = std::ranges::find(earlier, series.device, &Series::device);
    out.number(named == earlier.end() ? 0 : static_cast<std::uint64_t>(named - earlier.begin()) + 1);
    if (named == earlier.end()) {
        out.number(series.device.size());
        for (const char letter : series.device) out.bits(static_cast<unsigned char>(letter), 8);
    }
    const bool same_times = !earlier.empty() && coding::has_times_of(series, *earlier.back());
    out.flag(same_times);
    if (!same_times) {
        out.number(coding::to_bits(series.start));
        out.number(series.points.size());
        out.numbers(coding::changes_of_span(series));
    }
    const coding::Residuals residuals = coding::residuals_of(series);
    const bool has_gaps = residuals.codes.size() < series.points.size();
    out.flag(has_gaps);
    if (has_gaps) {
        std::vector<std::uint64_t> gaps(series.points.size());
        std::ranges::transform(series.points, gaps.begin(), [](const Point& point) { return point.value ? 0U : 1U; });
        out.numbers(gaps);
    }
    out.number(residuals.unit - 1);
    out.flag(residuals.by_median);
    out.numbers(residuals.codes);
}

// Reads the series of a split block's first part, one after the other.
class GolombSeriesReader {
public:
    explicit GolombSeriesReader(GolombReader& in) : in_{in} {}

    // False if the block is damaged. A series that is not wanted gets no points.
    bool read(Series& series, bool is_wanted) {
        if (!read_device(series) || (!in_.flag() && !read_times())) return false;
        points_ += ends_.size();
        if (points_ >= coding::most_points) return false;
        series.start = start_;
        gaps_.resize(in_.flag() ? ends_.size() : 0);
        in_.numbers(gaps_);
        const std::uint64_t unit = in_.number() + 1;
        const bool by_median = in_.flag();
        codes_.resize(gaps_.empty() ? ends_.size() : static_cast<std::size_t>(std::ranges::count(gaps_, 0)));
        in_.numbers(codes_);
        if (is_wanted) series.points = points_of(unit, by_median);
        return !in_.overran();
    }

private:
    bool read_device(Series& series) {
        const std::uint64_t earlier = in_.number();
        if (earlier > devices_.size()) return false;
        if (earlier > 0) series.device = devices_[earlier - 1];
        for (std::uint64_t left = earlier > 0 ? 0 : in_.number(); left > 0 && !in_.overran(); --left)
            series.device += static_cast<char>(in_.bits(8));
        devices_.push_back(series.device);
        return true;
    }

    bool read_times() {
        std::uint64_t end = in_.number();
        start_ = coding::time_of(end);
        const std::uint64_t count = in_.number();
        // Each group takes a bit at least.
        if (count >= coding::most_points || count > (in_.rest().size() + 1) * 8 * coding::numbers_in_a_group)
            return false;
        ends_.resize(count);
        in_.numbers(ends_);
        std::uint64_t span = 0;
        for (std::uint64_t& each : ends_) each = end += span += coding::zigzag_decode(each);
        return true;
    }

    [[nodiscard]] std::vector<Point> points_of(std::uint64_t unit, bool by_median) const {
        std::vector<Point> points(ends_.size());
        coding::Predictor predictor{by_median};
        auto code = codes_.begin();
        auto end = ends_.begin();
        auto gap = gaps_.begin();
        const bool has_gaps = !gaps_.empty();
        for (Point& point : points) {
            point.end = coding::time_of(*end++);
            if (has_gaps && *gap++ != 0) continue;
            const std::uint64_t value = predictor.predict() + coding::zigzag_decode(*code++);
            predictor.update(value);
            point.value = static_cast<std::int64_t>(value * unit);
        }
        return points;
    }

    GolombReader& in_;
    std::vector<std::string> devices_;
    WallTime start_;
    std::vector<std::uint64_t> ends_;
    std::vector<std::uint64_t> gaps_;
    std::vector<std::uint64_t> codes_;
    std::uint64_t points_ = 0;
};

constexpr std::size_t all_series = std::numeric_limits<std::size_t>::max();

// A later release may have more metrics.
bool is_known_and_wanted(Metric metric, IsWanted is_wanted) {
    return static_cast<std::size_t>(metric) < metric_count && is_wanted(metric);
}

Result<std::vector<Series>> unpack_split(std::string_view block, IsWanted is_wanted) {
    GolombReader in{block};
    GolombSeriesReader reader{in};
    std::vector<Series> all;
    std::vector<std::size_t> places;  // In `all`, of the series of the second part.
    std::size_t needed = 0;           // Of those.
    for (std::uint64_t left = in.number(); left > 0; --left) {
        Series& series = all.emplace_back();
        series.metric = static_cast<Metric>(in.bits(8));
        const bool is_needed = is_known_and_wanted(series.metric, is_wanted);
        if (!in.flag()) {
            places.push_back(all.size() - 1);
            if (is_needed) needed = places.size();
        } else if (!reader.read(series, is_needed)) {
            return fail(coding::damaged_block);
        }
        if (in.overran()) return fail(coding::damaged_block);
    }
    if (needed == 0 && !places.empty()) return all;
    auto others = unpack_range_coded(in.rest(), needed == places.size() ? all_series : needed);
    if (!others || others->size() != needed) return fail(coding::damaged_block);
    for (std::size_t i = 0; i < needed; ++i) {
        if (all[places[i]].metric != (*others)[i].metric) return fail(coding::damaged_block);
        all[places[i]] = std::move((*others)[i]);
    }
    return all;
}

}  // namespace

PackedBlock pack_block(const std::vector<Series>& all) {
    if (std::ranges::none_of(all, is_judged, &Series::metric)) return {BlockFormat::range_coded, pack_series(all)};
    GolombWriter out;
    out.number(all.size());
    std::vector<const Series*> written;
    std::vector<Series> others;
    for (const Series& series : all) {
        out.bits(static_cast<std::uint64_t>(series.metric), 8);
        out.flag(is_judged(series.metric));
        if (is_judged(series.metric)) {
            write_golomb_series(out, series, written);
            written.push_back(&series);
        } else {
            others.push_back(series);
        }
    }
    return {BlockFormat::split, std::move(out).finish() + pack_series(others)};
}

Result<std::vector<Series>> unpack_series(BlockFormat format, std::string_view block, IsWanted is_wanted) {
    if (!is_block_format(static_cast<std::int64_t>(format))) return fail(coding::damaged_block);
    auto all = format == BlockFormat::split ? unpack_split(block, is_wanted) : unpack_range_coded(block, all_series);
    if (all) std::erase_if(*all, [&](const Series& series) { return !is_known_and_wanted(series.metric, is_wanted); });
    return all;
}

}  // namespace sjoule
