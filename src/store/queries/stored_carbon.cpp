#include "store/queries/stored_carbon.hpp"

#include "jobs/merge/carbon.hpp"
#include "settings/carbon_keys.hpp"
#include "store/queries/stored_attempts.hpp"

namespace sjoule {
namespace {

double joules_in(const PowerShape& shape) {
    double sum = 0;
    for (const EnergySpan& span : shape) sum += span.joules;
    return sum;
}

PowerShape shape_by_quarters(const StoreReader& store, const NodeUsage& part) {
    PowerShape shape;
    add_quarters(shape, store.quarters(part), part.first_seen, part.until);
    // A node's live answer is ahead of its batches.
    const double unsent = to_joules(part.energy.total().value_or(Microjoules{})) - joules_in(shape);
    if (unsent >= 1) shape.push_back({shape.empty() ? part.first_seen : shape.back().from, part.until, unsent});
    return shape;
}

PowerShape measured_shape(const StoreReader& store, const std::vector<const Attempt*>& attempts,
                          const IntensitySeries& series, const ReadSeriesOfPart& series_of) {
    Duration node_time{};
    for (const Attempt* attempt : attempts) {
        for (const NodeUsage& part : attempt->parts) node_time += cost_of_reading(part);
    }
    const bool may_read = series_of && node_time <= most_node_time;
    PowerShape all;
    for (const Attempt* attempt : attempts) {
        for (const NodeUsage& part : attempt->parts) {
            PowerShape shape;
            if (may_read && changes_within_quarters(series, WallTime::min(), part.until) &&
                part.first_seen >= store.series_horizons().thinned_until)
                add_readings(shape, series_of(part));
            if (shape.empty()) shape = shape_by_quarters(store, part);
            all.insert(all.end(), shape.begin(), shape.end());
        }
    }
    return all;
}

std::optional<CarbonPlan> plan_of(const StoreReader& store, const Attempt& attempt) {
    if (!attempt.slurm) return std::nullopt;
    const auto& alias = attempt.identity.alias;
    const bool is_task = alias && alias->kind == JobId::Kind::array_task;
    return store.carbon_plan({is_task ? alias->number : attempt.identity.raw_id, attempt.slurm->submit});
}

}  // namespace

CarbonFigures stored_carbon(const StoreReader& store, const std::vector<const Attempt*>& attempts, const JobRecord& job,
                            const Settings& settings, const ReadSeriesOfPart& series_of) {
    const auto plan = plan_of(store, *attempts.front());
    PowerShape shape = even_shape(job);
    GridIntensity grid{source_name(settings.carbon), {}};
    if (!grid.source.empty() && !shape.empty()) {
        // The nodes' times are their own, and a little wider than Slurm's.
        constexpr auto slack = 15min;
        const WallTime from = plan ? job.submit.value_or(shape.front().from) : shape.front().from;
        grid.series =
            IntensitySeries{store.intensities(source_key(settings.carbon), from - slack, shape.front().to + slack)};
        const bool varies = grid.series.slots().size() > 1;
        if (PowerShape measured = varies ? measured_shape(store, attempts, grid.series, series_of) : PowerShape{};
            joules_in(measured) > 0) {
            shape = std::move(measured);
        }
    }
    return carbon_of(job, shape, grid, plan, settings.site);
}

}  // namespace sjoule
