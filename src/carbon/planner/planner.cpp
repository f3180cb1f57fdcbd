#include "carbon/planner/planner.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

#include "carbon/planner/cleanest_start.hpp"
#include "carbon/planner/timetable.hpp"
#include "core/model/ranges.hpp"

namespace sjoule {
namespace {

// Each move is a call to Slurm, and a surprise to the job's owner.
constexpr double least_gain_of_a_move = 0.005;
// On a busier partition, the time that nodes are left idle can hardly be made up, and all that grows is the queue.
constexpr double busiest_worth_planning = 0.8;
// Nodes that Slurm keeps empty for a wide job are idle, but they are not spare.
constexpr double most_wanted_worth_planning = 0.9;

Duration run_of(const FlexibleJob& job) { return std::max<Duration>(job.demand.run, 1s); }

Timetable timetable_for(const std::vector<FlexibleJob>& jobs, const PartitionLoad& load,
                        const IntensitySeries& forecast, WallTime now, double capacity) {
    WallTime horizon = now;
    for (const FlexibleJob& job : jobs) {
        horizon = std::max(horizon, std::max(job.latest, now) + std::chrono::ceil<std::chrono::seconds>(run_of(job)));
    }
    Timetable table{forecast, now, horizon, capacity};
    const auto reserve = [&](bool flexible) {
        for (const RunningJob& job : load.running) {
            if (job.is_flexible == flexible && job.until > now) table.reserve(now, job.until - now, job.share);
        }
    };
    reserve(false);
    table.keep_at_least(load.usual_share);
    reserve(true);
    table.add_backlog(load.backlog_share_seconds);
    if (load.awake_share) table.count_boots(*load.awake_share);
    return table;
}

// Those that draw the most for the room that they take choose first, in steps of a fifth. Among their like the longest
// do: they lie across the clean hours wherever they start, and the short ones can fill what is left.
std::vector<std::size_t> order_of_choice(const std::vector<FlexibleJob>& jobs) {
    std::vector<std::tuple<double, Duration, WallTime, std::size_t>> keys;
    keys.reserve(jobs.size());
    for (const FlexibleJob& job : jobs) {
        const double density = std::max(job.demand.watts, 1e-3) / std::max(job.demand.share, 1e-9);
        keys.emplace_back(-std::round(std::log(density) / std::log(1.2)), -job.demand.run, job.latest, keys.size());
    }
    std::sort(keys.begin(), keys.end());
    return to_vector(keys, [](const auto& key) { return std::get<std::size_t>(key); });
}

// A job's owner has agreed to wait for cleaner electricity, so no job waits for dirtier only to spare a boot.
bool is_worth_waiting(const Timetable::Start& later, const Timetable::Start& soonest, double kept_share) {
    return is_cleaner(later.cost, soonest.cost * kept_share) && is_cleaner(later.intensity, soonest.intensity);
}

Placement place(const FlexibleJob& job, Timetable& table, WallTime now, double min_saving, bool is_crowded) {
    const auto starts = table.starts(job.latest, run_of(job), job.demand.share);
    const auto first_open = std::ranges::find_if(starts, &Timetable::Start::can_begin);
    const Timetable::Start* soonest = first_open != starts.end() ? &*first_open : nullptr;
    const Timetable::Start* planned = nullptr;
    const Timetable::Start* best = nullptr;
    double least_cost = std::numeric_limits<double>::infinity();
    for (const Timetable::Start& start : starts) {
        if (!start.fits) continue;
        if (start.time == job.planned) planned = &start;
        if (!is_cleaner(start.cost, least_cost)) continue;
        best = &start;
        least_cost = start.cost;
    }
    if (planned != nullptr && best != nullptr && planned->cost <= best->cost * (1 + least_gain_of_a_move))
        best = planned;

    // The threshold is for making a job wait at all. Applied in each round, it would let every job go early.
    const double kept_share = job.planned ? 1 : 1 - min_saving;
    const double at_once = starts.front().intensity;
    // One that has waited must not jump into the hours that were given to others.
    const bool waits = best != nullptr && soonest != nullptr && best != soonest && (job.planned || !is_crowded) &&
                       ((job.planned && !soonest->fits) || is_worth_waiting(*best, *soonest, kept_share));
    const Timetable::Start* expected = waits ? best : soonest;
    if (job.takes_room && expected != nullptr) table.reserve(expected->time, run_of(job), job.demand.share);
    if (waits) return {PlanState::waiting, best->time, best->intensity, at_once};
    if (job.planned) return {PlanState::waited, now, at_once, at_once};
    const double cleanest = std::ranges::min(starts, {}, &Timetable::Start::intensity).intensity;
    return {is_cleaner(cleanest, at_once * kept_share) ? PlanState::no_room : PlanState::small_gain, now, at_once,
            at_once};
}

}  // namespace

std::vector<Placement> plan_starts(const std::vector<FlexibleJob>& jobs, const PartitionLoad& load,
                                   const IntensitySeries& forecast, WallTime now, const PlannerSettings& terms) {
    std::vector<Placement> placements(jobs.size(), {PlanState::no_forecast, now});
    if (jobs.empty() || forecast.known_until(now) <= now) return placements;
    Timetable table = timetable_for(jobs, load, forecast, now, terms.fill);
    const bool is_crowded =
        load.usual_busy_share > busiest_worth_planning || load.usual_wanted_share > most_wanted_worth_planning;
    for (const std::size_t job : order_of_choice(jobs))
        placements[job] = place(jobs[job], table, now, terms.min_saving, is_crowded);
    return placements;
}

}  // namespace sjoule
