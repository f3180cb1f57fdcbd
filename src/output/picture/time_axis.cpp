#include "output/picture/time_axis.hpp"

#include <fmt/core.h>

#include "core/model/quantities.hpp"

namespace sjoule {

std::vector<TimeTick> time_ticks(double seconds, int most) {
    double step = 0;
    for (const double round : {0.01, 0.1,  0.5,  1.,    2.,    5.,    10.,    15.,    30.,    60.,   120.,
                               300., 600., 900., 1800., 3600., 7200., 10800., 21600., 43200., 86400.}) {
        step = round;
        if (step * most >= seconds) break;
    }
    while (step * most < seconds) step *= 2;
    std::vector<TimeTick> ticks{{0, "0"}};
    for (int count = 1; count * step <= seconds; ++count) {
        const double at = count * step;
        ticks.push_back({at, at < 60 ? fmt::format("{:g}s", at) : format_duration(at)});
    }
    return ticks;
}

}  // namespace sjoule
