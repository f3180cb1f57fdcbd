#include "measure/node/series_writer.hpp"

#include <algorithm>

#include "core/model/ranges.hpp"

namespace sjoule {
namespace {

// LEB128. Protocol Buffers has it, but the command line is also built without that.
constexpr unsigned digit_bits = 7;
constexpr unsigned more_digits = 1U << digit_bits;

void append_number(std::vector<std::uint8_t>& bytes, std::uint64_t number) {
    for (; number >= more_digits; number >>= digit_bits)
        bytes.push_back(static_cast<std::uint8_t>(number | more_digits));
    bytes.push_back(static_cast<std::uint8_t>(number));
}

std::uint64_t take_number(const std::vector<std::uint8_t>& bytes, std::size_t& position) {
    std::uint64_t number = 0;
    for (unsigned shift = 0;; shift += digit_bits) {
        const std::uint64_t byte = bytes[position++];
        number |= (byte % more_digits) << shift;
        if (byte < more_digits) return number;
    }
}

}  // namespace

void PackedSeries::add(const Point& point) {
    if (point.end <= end_) return;
    append_number(numbers_, 2 * static_cast<std::uint64_t>((point.end - end_) / 1ms) + (point.value ? 1 : 0));
    if (point.value) append_number(numbers_, static_cast<std::uint64_t>(*point.value));
    end_ = point.end;
}

Series PackedSeries::unpacked() const {
    Series series{metric_, device_, start_, {}};
    for (std::size_t position = 0; position < numbers_.size();) {
        const std::uint64_t head = take_number(numbers_, position);
        Point point{series.end() + std::chrono::milliseconds{head / 2}, std::nullopt};
        if (head % 2 == 1) point.value = static_cast<std::int64_t>(take_number(numbers_, position));
        series.points.push_back(point);
    }
    return series;
}

bool SeriesWriter::begin_row(WallTime end) {
    if (end <= row_end_) return false;
    row_start_ = std::exchange(row_end_, end);
    return true;
}

void SeriesWriter::add_level(Metric metric, const std::string& device, std::optional<std::int64_t> level) {
    auto series = std::ranges::find_if(unsent_, [&](const PackedSeries& each) { return each.is(metric, device); });
    if (series == unsent_.end()) series = unsent_.emplace(series, metric, device, row_start_);
    // The rows that this series missed, if any, are one gap.
    series->add({row_start_, std::nullopt});
    series->add({row_end_, level});
}

void SeriesWriter::add_total(Metric metric, const std::string& device, std::optional<std::int64_t> total,
                             bool complete) {
    std::optional<std::int64_t> growth;
    if (total) growth = *total - std::exchange(totals_[{metric, device}], *total);
    add_level(metric, device, complete ? growth : std::nullopt);
}

std::vector<Series> SeriesWriter::unsent() const { return to_vector(unsent_, &PackedSeries::unpacked); }

}  // namespace sjoule
