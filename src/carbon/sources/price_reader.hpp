#pragma once

#include <mutex>

#include "core/model/finding.hpp"
#include "core/system/log.hpp"
#include "jobs/totals/tariff.hpp"
#include "settings/settings.hpp"

namespace sjoule {

// That of site.time_zone, or else this process's.
Result<TimeZone> site_time_zone(const std::string& name);

// Makes the prices of a site that has a tariff, from its settings and its file of prices. Any thread may ask for them.
class PriceReader {
public:
    explicit PriceReader(const Settings& settings);

    // Reads the file again. If that fails, the earlier prices stay. Only one thread may call it.
    Result<> refresh();
    // The same, but it keeps a failure for the log and for health().
    void refresh_and_log();

    // Null until they have been read. The other prices never stand in for a file that cannot be read.
    [[nodiscard]] std::shared_ptr<const PriceSeries> prices() const;
    [[nodiscard]] Findings health(WallTime now) const;

private:
    PriceSettings settings_;
    Real usual_price_;
    std::string currency_;
    std::string zone_name_;
    std::optional<std::size_t> last_hash_;  // Of the file's bytes.
    Result<> last_outcome_;

    mutable std::mutex mutex_;
    std::shared_ptr<const PriceSeries> prices_;
    std::optional<WallTime> file_until_;
    FaultLog fault_;
};

// For a command. Its tariff, if it has one, reads the prices when they are first needed, which with a hub is never.
void read_prices_on_demand(Settings& settings);

}  // namespace sjoule
