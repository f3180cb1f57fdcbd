#include "node/series_writer.hpp"

namespace sjoule {

bool SeriesWriter::begin_row(WallTime end) {
    if (end <= row_end_) return false;
    row_start_ = std::exchange(row_end_, end);
    return true;
}

void SeriesWriter::add_level(Metric metric, const std::string& device, std::optional<std::int64_t> level) {
    append_series(unsent_, {metric, device, row_start_, {{row_end_, level}}});
}

void SeriesWriter::add_total(Metric metric, const std::string& device, std::optional<std::int64_t> total,
                             bool complete) {
    std::optional<std::int64_t> growth;
    if (total) growth = *total - std::exchange(totals_[{metric, device}], *total);
    add_level(metric, device, complete ? growth : std::nullopt);
}

}  // namespace sjoule
