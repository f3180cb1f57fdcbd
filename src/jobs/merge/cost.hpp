#pragma once

#include "core/model/job.hpp"
#include "jobs/totals/prices.hpp"

namespace sjoule {

// It keeps a currency that the job has already, since the hub's is the one that its site pays in.
inline void set_cost(Job& job, const SiteSettings& site) {
    if (!has_prices(site)) return;
    if (!job.cost.currency) job.cost.currency = known_text(site.currency);
    Real price = site.tariff ? std::nullopt : site.price_per_kwh;
    if (const auto prices = varying_prices(site)) price = prices->mean_for(job);
    const Real joules = job.used.energy.joules;
    job.cost.amount = joules && price ? Real{rounded(*joules / joules_per_kwh * *price, 9)} : std::nullopt;
}

}  // namespace sjoule
