#include "measure/node/series_writer.hpp"

#include <algorithm>

namespace sjoule {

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

std::vector<Series> SeriesWriter::unsent() const {
    std::vector<Series> all;
    all.reserve(unsent_.size());
    for (const PackedSeries& series : unsent_) all.push_back(series.unpacked());
    return all;
}

}  // namespace sjoule
