#pragma once

#include "core/model/site.hpp"
#include "jobs/totals/tally.hpp"
#include "jobs/totals/tariff.hpp"

// What energy costs, at a flat price or by a tariff. No cost includes cooling.
namespace sjoule {

bool has_prices(const SiteSettings& site);
// Null where the price is flat, and where the tariff's prices are unknown.
std::shared_ptr<const PriceSeries> varying_prices(const SiteSettings& site);
// Empty where there are no prices.
Text currency_of(const SiteSettings& site);
// With that flat price in place of its own prices, if there is one.
SiteSettings with_flat_price(SiteSettings site, Real price_per_kwh);

// Of a kWh: the flat price, or the mean over the span's time. It is empty if any of that has no price. A tariff's
// prices do not travel from the hub, so this is for the side that reads the jobs.
Real mean_price(const SiteSettings& site, WallTime from, WallTime to);

// Under a tariff, it lacks the jobs that ran at a time with no price. It is empty if all did.
Real cost_of(const Tally& tally, const SiteSettings& site);
// The share of the energy that the cost is of. It is empty if the cost is.
Real cost_coverage(const Tally& tally, const SiteSettings& site);
// How many jobs have an energy and no price.
std::int64_t jobs_without_price(const Tally& tally, const SiteSettings& site);

}  // namespace sjoule
