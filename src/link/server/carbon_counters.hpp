#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "core/model/intensity.hpp"
#include "core/model/site.hpp"
#include "core/model/usage.hpp"

namespace sjoule {

// The carbon of the batches stored since the hub's start, in grams of CO2e. Any thread may use it.
//
// An intensity can arrive late, or replace a forecast. So the energy of the last day is kept by quarter hours, and is
// converted again for each reading. A counter must never fall: after a downward correction it stands still until the
// true total has caught up.
class CarbonCounters {
public:
    using GramsByName = std::map<std::string, double>;
    using ReadIntensities = std::function<IntensitySeries(WallTime since, WallTime until)>;

    // A name is absent until some of its energy has a known intensity.
    struct Totals {
        GramsByName by_use;  // "jobs", "idle" and "system", of all nodes together.
        GramsByName by_account;
    };

    void add(const Batch& batch);
    Totals read(const ReadIntensities& intensities, const SiteSettings& site, WallTime now);

private:
    // Energy, and the part of its quarter hour in which it was used.
    struct Amount {
        double joules = 0;
        WallTime from = WallTime::max();
        WallTime to = WallTime::min();

        void add(Microjoules energy, WallTime since, WallTime until);
    };
    using Amounts = std::map<std::string, Amount>;
    struct Quarter {
        Amounts by_use;
        Amounts by_account;
    };

    static void convert(const Quarter& quarter, const IntensitySeries& grid, const SiteSettings& site, Totals& into);

    std::mutex mutex_;
    std::map<WallTime, Quarter> recent_;
    Totals settled_;  // Of the quarters that have left `recent_`.
    Totals shown_;
};

}  // namespace sjoule
