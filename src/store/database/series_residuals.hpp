#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "core/model/series.hpp"

// How both formats of a block turn times and values into small numbers. All arithmetic wraps.
namespace sjoule::coding {

constexpr std::uint64_t most_points = 50'000'000;
constexpr const char* damaged_block = "a block of series is damaged";

inline std::uint64_t zigzag_encode(std::uint64_t difference) { return (difference << 1U) ^ (0 - (difference >> 63U)); }
inline std::uint64_t zigzag_decode(std::uint64_t code) { return (code >> 1U) ^ (0 - (code & 1U)); }
inline std::uint64_t to_bits(WallTime time) { return static_cast<std::uint64_t>(time.time_since_epoch().count()); }
inline WallTime time_of(std::uint64_t bits) { return WallTime{WallTime::duration{static_cast<std::int64_t>(bits)}}; }

// The last value suits a level that drifts, and the median of the last five suits noise about a level.
class Predictor {
public:
    explicit Predictor(bool by_median) : by_median_{by_median} {}

    [[nodiscard]] std::uint64_t predict() const {
        const auto [a, b, c, d, last] = recent_;
        if (!by_median_) return last;
        // Neither the least nor the greatest of four can be the median of five.
        const std::uint64_t low = most(least(a, b), least(c, d));
        const std::uint64_t high = least(most(a, b), most(c, d));
        return most(least(low, high), least(last, most(low, high)));
    }

    void update(std::uint64_t value) {
        if (std::exchange(is_new_, false)) recent_ = {value, value, value, value, value};
        recent_ = {recent_.b, recent_.c, recent_.d, recent_.last, value};
    }

private:
    // These take copies, unlike std::min and std::max, so that the compiler needs no branch on noisy values.
    static std::uint64_t least(std::uint64_t a, std::uint64_t b) { return a < b ? a : b; }
    static std::uint64_t most(std::uint64_t a, std::uint64_t b) { return a < b ? b : a; }

    struct Recent {
        std::uint64_t a, b, c, d, last;
    };

    bool by_median_;
    bool is_new_ = true;
    Recent recent_{};
};

inline bool has_times_of(const Series& series, const Series& other) {
    return series.start == other.start && std::ranges::equal(series.points, other.points, {}, &Point::end, &Point::end);
}

// For each point, how much longer its span is than the one before.
inline std::vector<std::uint64_t> changes_of_span(const Series& series) {
    std::vector<std::uint64_t> changes;
    changes.reserve(series.points.size());
    std::uint64_t end = to_bits(series.start);
    std::uint64_t span = 0;
    for (const Point& point : series.points) {
        const std::uint64_t next_span = to_bits(point.end) - std::exchange(end, to_bits(point.end));
        changes.push_back(zigzag_encode(next_span - std::exchange(span, next_span)));
    }
    return changes;
}

struct Residuals {
    std::uint64_t unit = 1;  // The greatest common divisor of the values, which for memory is the page size.
    bool by_median = false;
    std::vector<std::uint64_t> codes{};  // One for each point that is no gap.
};

// From the predictor that suits the series better.
inline Residuals residuals_of(const Series& series) {
    std::uint64_t unit = 0;
    for (const Point& point : series.points) {
        if (unit != 1) unit = std::gcd(unit, static_cast<std::uint64_t>(point.value.value_or(0)));
    }
    const auto residuals_with = [&](bool by_median) {
        Residuals residuals{std::max<std::uint64_t>(unit, 1), by_median};
        residuals.codes.reserve(series.points.size());
        Predictor predictor{by_median};
        for (const Point& point : series.points) {
            if (!point.value) continue;
            const std::uint64_t value = static_cast<std::uint64_t>(*point.value) / residuals.unit;
            residuals.codes.push_back(zigzag_encode(value - predictor.predict()));
            predictor.update(value);
        }
        return residuals;
    };
    return std::min(residuals_with(false), residuals_with(true), [](const Residuals& a, const Residuals& b) {
        const auto add_width = [](std::uint64_t sum, std::uint64_t code) { return sum + std::bit_width(code); };
        return std::accumulate(a.codes.begin(), a.codes.end(), std::uint64_t{0}, add_width) <
               std::accumulate(b.codes.begin(), b.codes.end(), std::uint64_t{0}, add_width);
    });
}

}  // namespace sjoule::coding
