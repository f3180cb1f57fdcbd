#include <fmt/core.h>

#include "carbon/planner/cleanest_start.hpp"
#include "core/model/quantities.hpp"
#include "core/model/timestamp.hpp"

namespace sjoule {
namespace {

Error why_no_start(const StartAdvice& advice) {
    const IntensitySeries& series = advice.grid.series;
    const WallTime known = series.known_until(advice.now);
    if (known > advice.now) {
        return {fmt::format(
            "the forecast is shorter than the job: it reaches {} ahead, to {}, and the job needs {}. Give a "
            "shorter --time, or a longer forecast.",
            format_duration(to_seconds(known - advice.now)), format_timestamp(known),
            format_duration(to_seconds(advice.run)))};
    }
    if (series.empty()) return {"there is no forecast from " + advice.grid.source + " for that time."};
    return {
        fmt::format("the forecast has nothing for {}: it reaches from {} to {}. Give a current "
                    "one, or --now TIME.",
                    format_timestamp(advice.now), format_timestamp(series.slots().front().from),
                    format_timestamp(series.slots().back().to))};
}

}  // namespace

Result<> choose_start(StartAdvice& advice) {
    const IntensitySeries& series = advice.grid.series;
    const auto best = cleanest_start(series, advice.now, advice.latest, advice.run);
    if (!best) return fail(why_no_start(advice));
    advice.best = *best;
    advice.now_intensity = series.mean(advice.now, advice.now + advice.run);
    if (const WallTime last = series.slots().back().to - advice.run; last < advice.latest) {
        advice.latest = last;
        advice.notes.push_back(fmt::format("The forecast ends at {}, so only starts within {} were tried.",
                                           format_timestamp(last + advice.run),
                                           format_duration(to_seconds(last - advice.now))));
    }
    if (!series.mean(advice.now, advice.latest + advice.run))
        advice.notes.emplace_back("The forecast has gaps, and no run across one was tried.");
    return {};
}

}  // namespace sjoule
