#include "node/series_writer.hpp"

#include <algorithm>

namespace sjoule {

bool SeriesWriter::begin_row(WallTime end) {
    if (end <= row_end_) return false;
    row_start_ = std::exchange(row_end_, end);
    return true;
}

void SeriesWriter::add_level(Metric metric, const std::string& device, std::optional<std::int64_t> level) {
    auto series = std::ranges::find_if(
        unsent_, [&](const Series& each) { return each.metric == metric && each.device == device; });
    if (series == unsent_.end()) series = unsent_.insert(series, {metric, device, row_start_, {}});
    if (series->end() < row_start_) series->points.push_back({row_start_, std::nullopt});
    if (series->end() < row_end_) series->points.push_back({row_end_, level});
}

void SeriesWriter::add_total(Metric metric, const std::string& device, std::optional<std::int64_t> total,
                             bool complete) {
    std::optional<std::int64_t> growth;
    if (total) growth = *total - std::exchange(totals_[{metric, device}], *total);
    add_level(metric, device, complete ? growth : std::nullopt);
}

}  // namespace sjoule
