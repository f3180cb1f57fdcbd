#include "site/plan/delay_savings.hpp"

#include <algorithm>

#include "carbon/planner/footprint.hpp"
#include "carbon/planner/replay.hpp"

namespace sjoule {
namespace {

// The planner's time grows with the days and the jobs that it sees, so it gets a sample of each.
constexpr std::size_t most_weeks = 12;
constexpr std::size_t most_jobs_in_a_week = 10'000;
constexpr std::chrono::days week{7};
// A smaller pool adds too little to be worth a replay.
constexpr double least_share_of_a_pool = 0.01;

// They are spread evenly over the time for which there are intensities.
std::vector<TimeSpan> weeks_to_replay(const CoveredTime& covered, const IntensitySeries& grid) {
    std::vector<TimeSpan> known;
    for (const TimeSpan& span : covered) {
        const auto count = std::max<std::int64_t>((span.to - span.from) / week, 1);
        const auto length = (span.to - span.from) / count;
        for (std::int64_t i = 0; i < count; ++i) {
            const TimeSpan each{span.from + i * length, span.from + (i + 1) * length};
            if (length >= allowed_delay && if_known_enough(grid.over(each.from, each.to))) known.push_back(each);
        }
    }
    const std::size_t count = std::min(known.size(), most_weeks);
    std::vector<TimeSpan> chosen;
    chosen.reserve(count);
    for (std::size_t i = 0; i < count; ++i) chosen.push_back(known[(2 * i + 1) * known.size() / (2 * count)]);
    return chosen;
}

// Up to four weeks from `since`, whose jobs end some days before the intensities do.
std::optional<TimeSpan> example_from(WallTime since, const SiteRecords& records, const IntensitySeries& grid) {
    constexpr std::chrono::days time_to_wait{3};
    const WallTime known = grid.known_until(since);
    TimeSpan span{since, std::min(since + 4 * week, records.covered.back().to)};
    bool has_jobs = false;
    for (const std::uint32_t place : records.by_start) {
        const RecordedJob& job = records.jobs[place];
        if (job.submit < since) continue;
        if (job.run.to + time_to_wait > known) span.to = std::min(span.to, job.run.from);
        if (job.run.from >= span.to) break;
        has_jobs = true;
    }
    return has_jobs && span.to - span.from >= allowed_delay ? std::optional{span} : std::nullopt;
}

// Idle power is drawn whenever a job runs, so only its work moves. The other levers have taken their part of that.
double movable_joules(const JobWaste& waste) {
    if (waste.was_delayed) return 0;
    return std::max(waste.work_joules - waste.removed_work_joules - opting_in * waste.slowing_saves * waste.joules,
                    0.0);
}

struct WeekOfDelays {
    double joules = 0;  // That can move.
    double grams = 0;
    double bound_grams = 0;
    double cost = 0;
};

class DelayReplay {
public:
    DelayReplay(const SiteRecords& records, const std::vector<JobWaste>& wastes, const Inventory& inventory,
                const IntensitySeries& grid, const SiteSettings& site)
        : records_{records}, wastes_{wastes}, inventory_{inventory}, grid_{grid}, site_{site} {}

    // With `step` above 1, one job in so many runs on a pool that is so many times smaller.
    void add(WeekOfDelays& sums, const InventoryPool& pool, const TimeSpan& span, std::size_t step,
             Scenario scenario) const {
        const PoolUnits units{pool};
        const auto places = jobs_in(pool, span);
        // A pool of few jobs has few nodes, and would lose its shape.
        step = std::min(step, std::max<std::size_t>(places.size() * 10 / most_jobs_in_a_week, 1));
        scenario.size = std::max<std::int64_t>(units.count / static_cast<std::int64_t>(step), 1);
        std::vector<TraceJob> jobs;
        for (std::size_t i = 0; i < places.size(); i += step) {
            const std::uint32_t place = places[i];
            TraceJob& job = jobs.emplace_back(units.trace_of(records_.jobs[place], inventory_.taken_watts[place]));
            job.size = std::min(job.size, scenario.size);
            job.watts = movable_joules(wastes_[place]) / to_seconds(job.run);
            job.user = std::to_string(wastes_[place].user);
            job.name = std::to_string(wastes_[place].script);
            job.limit = std::max(job.run, std::chrono::seconds{wastes_[place].limit_seconds});
        }
        if (!jobs.empty()) compare(sums, jobs, scenario, static_cast<double>(step));
    }

    [[nodiscard]] std::span<const std::uint32_t> jobs_in(const InventoryPool& pool, const TimeSpan& span) const {
        const auto first_from = [&](WallTime time) {
            return std::partition_point(pool.jobs.begin(), pool.jobs.end(),
                                        [&](std::uint32_t place) { return records_.jobs[place].run.from < time; });
        };
        return {first_from(span.from), first_from(span.to)};
    }

private:
    void compare(WeekOfDelays& sums, const std::vector<TraceJob>& jobs, const Scenario& scenario, double weight) const {
        const auto starts_under = [&](Strategy strategy) {
            return replay_jobs(jobs, grid_, scenario, strategy, [](double) {}).starts;
        };
        const auto usual = starts_under(Strategy::no_delay);
        const auto planned = starts_under(Strategy::planner);
        const auto best = starts_under(Strategy::bound);
        for (std::size_t i = 0; i < jobs.size(); ++i) {
            const TraceJob& job = jobs[i];
            const auto intensity = [&](WallTime start) { return if_known_enough(grid_.over(start, start + job.run)); };
            const auto price = [&](WallTime start) { return price_during(site_, {start, start + job.run}); };
            const auto less = [](Real before, Real after) { return before && after ? *before - *after : 0; };
            const double joules = weight * job.watts * to_seconds(job.run);
            sums.joules += joules;
            sums.grams += joules / joules_per_kwh * less(intensity(usual[i]), intensity(planned[i]));
            sums.bound_grams += joules / joules_per_kwh * less(intensity(job.submit), intensity(best[i]));
            sums.cost += joules / joules_per_kwh * less(price(usual[i]), price(planned[i]));
        }
    }

    const SiteRecords& records_;
    const std::vector<JobWaste>& wastes_;
    const Inventory& inventory_;
    const IntensitySeries& grid_;
    const SiteSettings& site_;
};

// The standard error of the weeks' grams for each joule. With one week, it is as large as the figure itself.
double standard_error_of(const std::vector<WeekOfDelays>& weeks, const WeekOfDelays& all,
                         double WeekOfDelays::* grams) {
    const double rate = all.*grams / all.joules;
    if (weeks.size() < 2) return std::abs(rate);
    double squares = 0;
    for (const WeekOfDelays& each : weeks) squares += std::pow(each.*grams - rate * each.joules, 2);
    const auto count = static_cast<double>(weeks.size());
    return std::sqrt(squares * count / (count - 1)) / all.joules;
}

DelaySavings scaled_from(const std::vector<WeekOfDelays>& weeks, double joules, double error, bool has_price) {
    WeekOfDelays all;
    for (const WeekOfDelays& each : weeks)
        all = {all.joules + each.joules, all.grams + each.grams, all.bound_grams + each.bound_grams,
               all.cost + each.cost};
    DelaySavings savings{.cost = has_price ? Real{0} : std::nullopt, .weeks = std::ssize(weeks)};
    if (all.joules <= 0) return savings;
    const double scale = joules / all.joules;
    const auto margin = [&](double WeekOfDelays::* grams) { return 2 * joules * standard_error_of(weeks, all, grams); };
    savings.grams = std::max(all.grams * scale, 0.0);
    savings.low_grams = std::max(savings.grams - margin(&WeekOfDelays::grams), 0.0) / error;
    savings.high_grams = std::max(all.bound_grams * scale + margin(&WeekOfDelays::bound_grams), savings.grams) * error;
    if (has_price) savings.cost = all.cost * scale;
    return savings;
}

}  // namespace

std::optional<DelaySavings> replay_delays(const SiteRecords& records, const std::vector<JobWaste>& wastes,
                                          const Inventory& inventory, const IntensitySeries& grid,
                                          const PlannerSettings& terms, const PlanInputs& inputs,
                                          const std::function<void(double)>& on_progress) {
    const std::vector<TimeSpan> spans = weeks_to_replay(records.covered, grid);
    if (spans.empty()) return std::nullopt;
    std::vector<double> pool_joules;
    double joules = 0;
    double error_joules = 0;
    for (const InventoryPool& pool : inventory.pools) {
        double& own = pool_joules.emplace_back();
        for (const std::uint32_t place : pool.jobs) {
            const double amount =
                movable_joules(wastes[place]) * covered_share(records.covered, records.jobs[place].run);
            own += amount;
            error_joules += amount * wastes[place].error;
        }
        joules += own;
    }
    Scenario scenario;
    scenario.allowance = allowed_delay;
    scenario.flexible_share = opting_in;
    scenario.terms = terms;
    const DelayReplay replay{records, wastes, inventory, grid, inputs.site};
    std::vector<WeekOfDelays> weeks(spans.size());
    for (std::size_t i = 0; i < spans.size(); ++i, ++scenario.seed) {
        std::size_t jobs = 0;
        for (const InventoryPool& pool : inventory.pools) jobs += replay.jobs_in(pool, spans[i]).size();
        for (std::size_t pool = 0; pool < pool_joules.size(); ++pool) {
            if (pool_joules[pool] > least_share_of_a_pool * joules)
                replay.add(weeks[i], inventory.pools[pool], spans[i], jobs / most_jobs_in_a_week + 1, scenario);
        }
        on_progress(static_cast<double>(i + 1) / static_cast<double>(spans.size()));
    }
    const bool has_price = price_during(inputs.site, spans.front()).has_value();
    DelaySavings savings = scaled_from(weeks, joules, joules > 0 ? error_joules / joules : 1, has_price);
    for (auto span = spans.begin(); span != spans.end() && !savings.example; ++span)
        savings.example = example_from(std::chrono::ceil<std::chrono::hours>(span->from), records, grid);
    return savings;
}

}  // namespace sjoule
