#pragma once

#include <map>

#include "core/model/intensity.hpp"
#include "core/model/job_summary.hpp"
#include "core/model/series.hpp"
#include "core/model/site.hpp"

// A job's carbon: its power over time, times the intensity at each time, times the site's PUE.
namespace sjoule {

// Energy that is taken to have been drawn evenly.
struct EnergySpan {
    WallTime from;
    WallTime to;
    double joules = 0;
};

using PowerShape = std::vector<EnergySpan>;

// A node's energy by quarter hour, within the time for which it was read.
void add_quarters(PowerShape& shape, const std::map<WallTime, Microjoules>& quarters, WallTime from, WallTime to);
void add_readings(PowerShape& shape, const std::vector<Series>& series);
// Whether the intensity changes inside a quarter hour of the period, so that quarters are too coarse for it.
bool changes_within_quarters(const IntensitySeries& series, WallTime from, WallTime to);

// The intensity as a mean over the energy, had that been drawn `earlier`. Its known share is of the energy too.
IntensitySeries::Stretch intensity_under(const PowerShape& shape, const IntensitySeries& series,
                                         std::chrono::milliseconds earlier = {});

// The mean stands for the rest if nine tenths are known. With less, it is unknown.
inline Real if_known_enough(const IntensitySeries::Stretch& stretch) {
    return stretch.known_share >= 0.9 ? Real{stretch.mean} : std::nullopt;
}

inline double grams_of(double joules, double intensity, const SiteSettings& site) {
    return joules / joules_per_kwh * intensity * site.pue;
}

}  // namespace sjoule
