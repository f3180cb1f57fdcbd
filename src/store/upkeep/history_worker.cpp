#include "store/upkeep/history_worker.hpp"

#include "store/queries/import.hpp"
#include "store/queries/store_source.hpp"

namespace sjoule {
namespace {

constexpr unsigned rounds_between_looks = 20;
// Agents' batches wait for the writer meanwhile.
constexpr int most_jobs_in_a_commit = 200;
// What one call asks slurmdbd for.
constexpr std::chrono::hours longest_period{24};
// Records reach slurmdbd late when it has been away.
constexpr std::chrono::minutes overlap{15};

// The store has all that accounting knew of the time between these two.
constexpr const char* since_fact = "caught_up_since";
constexpr const char* until_fact = "caught_up_until";
// How far the hub had caught up when it started. slurmdbd may have been down with it, unseen, so the second look goes
// back to here once more. It is stored, since the hub may be restarted before that look.
constexpr const char* recheck_fact = "catch_up_recheck_since";

}  // namespace

HistoryWorker::HistoryWorker(const Settings& settings, WriteQueue& writer, Slurm& slurm, const Clock& clock)
    : settings_{settings}, writer_{writer}, slurm_{slurm}, clock_{clock} {}

Site HistoryWorker::site() const {
    const std::scoped_lock lock{mutex_};
    return site_of(settings_, partitions_);
}

Duration HistoryWorker::serve(unsigned round) {
    const bool looks = round % rounds_between_looks == 0;
    if (auto partitions = looks || partitions_.empty() ? slurm_.partitions() : fail("not due")) {
        const std::scoped_lock lock{mutex_};
        partitions_ = std::move(*partitions);
    }
    settle();
    follow_accounting(round);
    return settings_.slurm.refresh;
}

void HistoryWorker::follow_accounting(unsigned round) {
    const bool looks = round % rounds_between_looks == 0;
    if (!settings_.accounting.catch_up || (looks_until_trusted_ > 0 && !looks)) return;
    const auto caught_up = catch_up(round);
    looks_until_trusted_ = caught_up ? std::max(looks_until_trusted_ - 1, 0) : 2;
    if (caught_up) {
        fault_.recovered("the hub catches up on Slurm's accounting again");
    } else if (!slurm_.abandoned()) {
        fault_.fault(caught_up.error().message +
                     ". Jobs that the hub never saw are missing meanwhile. Without slurmdbd, set accounting.catch_up "
                     "= false.");
    }
}

// The writer logs a failure, and what is left waits for the next round.
void HistoryWorker::settle() {
    for (bool more = true; more && !slurm_.abandoned();) {
        const auto written = writer_.submit_and_wait([&](StoreWriter& store) {
            outdate_summaries_if_needed(store, settings_);
            more = settle_summaries(store, settings_, clock_.wall(), most_jobs_in_a_commit);
        });
        if (!written) return;
    }
}

// One call a round: for the latest jobs if they are due or far behind, and else for one more day of the past.
Result<> HistoryWorker::catch_up(unsigned round) {
    const bool recent_is_due = round % rounds_between_looks == 0;
    const WallTime now = std::chrono::floor<std::chrono::seconds>(clock_.wall());
    WallTime since = now - longest_period;
    WallTime until = since;
    std::optional<WallTime> recheck_since;
    auto read = writer_.submit_and_wait([&](StoreWriter& store) {
        since = store.time_fact(since_fact).value_or(since);
        until = std::min(now, store.time_fact(until_fact).value_or(until));
        recheck_since = store.time_fact(recheck_fact);
        if (round == 0 && !recheck_since && store.time_fact(until_fact)) store.set_fact(recheck_fact, until);
    });
    if (!read) return read;
    const bool goes_back = recent_is_due && round > 0 && recheck_since;
    if (goes_back) until = std::min(until, *recheck_since);

    const WallTime earliest = now - std::chrono::days{settings_.accounting.catch_up_days};
    const bool behind = now - until > std::max<Duration>(1h, 2 * rounds_between_looks * settings_.slurm.refresh);
    if (recent_is_due || behind) {
        const WallTime from = until - overlap;
        until = std::min(now, until + longest_period);
        read = import_period(from, until);
    } else if (since > earliest) {
        read = import_period(since - longest_period, since);
        since -= longest_period;
    } else {
        return {};
    }
    if (!read || looks_until_trusted_ > 1) return read;
    return writer_.submit_and_wait([&](StoreWriter& store) {
        store.set_fact(since_fact, since);
        store.set_fact(until_fact, until);
        if (goes_back) store.set_fact(recheck_fact, "");
    });
}

Result<> HistoryWorker::import_period(WallTime since, WallTime until) {
    const auto history = slurm_.accounting(since, until);
    if (!history) return fail(history.error());
    ImportCounts counts;
    for (auto next = history->jobs.begin(); next != history->jobs.end();) {
        if (slurm_.abandoned()) return fail("the hub is stopping");
        const auto last = next + std::min<std::ptrdiff_t>(most_jobs_in_a_commit, history->jobs.end() - next);
        auto written = writer_.submit_and_wait([&](StoreWriter& store) {
            for (auto job = next; job != last; ++job) {
                if (is_importable(*job)) import_job(store, *job, *history, Origin::slurm, counts);
            }
            settle_summaries(store, settings_, clock_.wall(), most_jobs_in_a_commit);
        });
        if (!written) return written;
        next = last;
    }
    return {};
}

}  // namespace sjoule
