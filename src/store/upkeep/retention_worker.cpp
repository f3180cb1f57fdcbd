#include "store/upkeep/retention_worker.hpp"

#include "core/system/clock.hpp"

namespace sjoule {

WallTime advance_retention_clock(StoreWriter& store, WallTime now, Duration most_advance) {
    constexpr const char* fact = "retention_clock";
    const WallTime before = store.time_fact(fact).value_or(now);
    now = std::min(now, before + std::chrono::ceil<std::chrono::seconds>(most_advance));
    // A clock that is years behind for a moment must not take years to make up.
    store.set_fact(fact, std::max(before, now));
    return now;
}

bool age_series(StoreWriter& store, const RetentionSettings& retention, WallTime now) {
    // A node whose jobs have ended sends nothing more that would have its journal packed.
    return store.pack_quiet_journals(now - std::min<std::chrono::seconds>(retention.thin_after, 24h)) ||
           store.thin_series(now - retention.thin_after, retention.thinned_interval) ||
           store.drop_series(now - retention.drop_after);
}

RetentionWorker::RetentionWorker(const Settings& settings, WriteQueue& writer)
    : settings_{settings}, writer_{writer}, rounds_{settings.slurm.refresh, [this](unsigned) { serve(); }} {}

// The writer logs a failure, and what is left waits for the next round.
void RetentionWorker::serve() {
    WallTime now;
    for (bool first = true, more = true; more && !stopping_; first = false) {
        const auto written = writer_.submit_and_wait([&](StoreWriter& store) {
            if (first) now = advance_retention_clock(store, wall_now(), 4 * settings_.slurm.refresh);
            more = age_series(store, settings_.retention, now);
        });
        if (!written) return;
    }
}

}  // namespace sjoule
