#include "link/server/carbon_counters.hpp"

#include <algorithm>

#include "carbon/planner/footprint.hpp"

namespace sjoule {
namespace {

using QuarterHours = std::chrono::duration<std::int64_t, std::ratio<900>>;

constexpr std::chrono::hours open_to_corrections_for{24};
// It bounds the memory of a hub whose metrics nobody reads.
constexpr std::size_t most_recent_quarters = 300;

void raise_each(CarbonCounters::GramsByName& shown, const CarbonCounters::GramsByName& latest) {
    for (const auto& [name, grams] : latest) shown[name] = std::max(shown[name], grams);
}

}  // namespace

void CarbonCounters::Amount::add(Microjoules energy, WallTime since, WallTime until) {
    joules += to_joules(energy);
    from = std::min(from, since);
    to = std::max({to, since, until});
}

void CarbonCounters::add(const Batch& batch) {
    const std::scoped_lock lock{mutex_};
    for (const auto& [from, to, balance] : batch.ledger) {
        if (balance.meter == Microjoules{}) continue;
        Amounts& uses = recent_[std::chrono::floor<QuarterHours>(from)].by_use;
        uses["jobs"].add(balance.jobs, from, to);
        uses["idle"].add(balance.idle, from, to);
        uses["system"].add(balance.system, from, to);
    }
    for (const auto& [usage, series, quarters] : batch.jobs) {
        for (const auto& [start, energy] : quarters) {
            recent_[start].by_account[usage.identity.account].add(
                energy, std::max(start, usage.first_seen), std::min<WallTime>(start + QuarterHours{1}, usage.until));
        }
    }
    while (recent_.size() > most_recent_quarters) recent_.erase(recent_.begin());
}

void CarbonCounters::convert(const Quarter& quarter, const IntensitySeries& grid, const SiteSettings& site,
                             Totals& into) {
    const auto add_grams = [&](const Amounts& amounts, GramsByName& grams) {
        for (const auto& [name, amount] : amounts) {
            // The intensity of the last minutes may be yet to come, so the energy is taken to be spread evenly.
            const auto known = grid.over(amount.from, amount.to);
            if (known.known_share > 0) grams[name] += grams_of(amount.joules * known.known_share, known.mean, site);
        }
    };
    add_grams(quarter.by_use, into.by_use);
    add_grams(quarter.by_account, into.by_account);
}

CarbonCounters::Totals CarbonCounters::read(const ReadIntensities& intensities, const SiteSettings& site,
                                            WallTime now) {
    std::unique_lock lock{mutex_};
    const WallTime since = recent_.empty() ? now : recent_.begin()->first;
    // The hub's writer must not wait for a read of the store.
    lock.unlock();
    const IntensitySeries grid = intensities(since, now + 1h);
    lock.lock();

    // Only a node whose clock is wrong can send these.
    recent_.erase(recent_.upper_bound(now + 1h), recent_.end());
    const auto first_read = recent_.lower_bound(since);
    const auto first_open = recent_.lower_bound(std::max<WallTime>(since, now - open_to_corrections_for));
    for (auto quarter = first_read; quarter != first_open; ++quarter) convert(quarter->second, grid, site, settled_);
    recent_.erase(first_read, first_open);

    Totals latest = settled_;
    for (const auto& [start, quarter] : recent_) convert(quarter, grid, site, latest);
    raise_each(shown_.by_use, latest.by_use);
    raise_each(shown_.by_account, latest.by_account);
    return shown_;
}

}  // namespace sjoule
