#pragma once

#include <map>

#include "core/model/file_use.hpp"
#include "measure/node/series_writer.hpp"

namespace sjoule {

// How far the node's file-system and fabric counters have moved while one job was on it.
class TrafficWatch {
public:
    // The first reading of each counter is its starting point.
    void take(const std::vector<Traffic>& reading);
    void resume(const std::vector<Traffic>& totals);
    // Since the row before. A counter that fell, or could not be read, has a gap.
    void write_row(SeriesWriter& series);

    [[nodiscard]] std::vector<Traffic> totals() const;

private:
    struct Followed {
        Traffic total;
        TrafficCounts last;
        std::array<bool, 4> has_gap{};
    };

    std::map<std::string, Followed> by_name_;
};

}  // namespace sjoule
