#include "jobs/totals/prices.hpp"

#include <algorithm>

namespace sjoule {

bool has_prices(const SiteSettings& site) { return site.tariff || site.price_per_kwh; }

std::shared_ptr<const PriceSeries> varying_prices(const SiteSettings& site) {
    return site.tariff ? site.tariff->prices() : nullptr;
}

Text currency_of(const SiteSettings& site) { return has_prices(site) ? known_text(site.currency) : std::nullopt; }

SiteSettings with_flat_price(SiteSettings site, Real price_per_kwh) {
    if (!price_per_kwh) return site;
    site.price_per_kwh = price_per_kwh;
    site.tariff = nullptr;
    return site;
}

Real mean_price(const SiteSettings& site, WallTime from, WallTime to) {
    if (!site.tariff) return site.price_per_kwh;
    const auto prices = site.tariff->prices();
    return prices ? prices->mean({from, to}) : std::nullopt;
}

Real cost_of(const Tally& tally, const SiteSettings& site) {
    const Real kwh = tally.kwh();
    if (!kwh) return std::nullopt;
    if (!site.tariff) return site.price_per_kwh ? Real{*kwh * *site.price_per_kwh} : std::nullopt;
    const bool is_known = tally.price.weight > 0 || (tally.price.jobs > 0 && *kwh == 0);
    return is_known ? Real{tally.price.weighted_sum} : std::nullopt;
}

Real cost_coverage(const Tally& tally, const SiteSettings& site) {
    if (!cost_of(tally, site)) return std::nullopt;
    const double kwh = tally.kwh().value_or(0);
    return jobs_without_price(tally, site) > 0 && kwh > 0 ? std::min(tally.price.weight / kwh, 1.0) : 1.0;
}

std::int64_t jobs_without_price(const Tally& tally, const SiteSettings& site) {
    return site.tariff ? tally.joules.jobs - tally.price.jobs : 0;
}

}  // namespace sjoule
