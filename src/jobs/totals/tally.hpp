#pragma once

#include <string>
#include <unordered_map>

#include "core/model/intensity.hpp"
#include "core/model/job_summary.hpp"
#include "jobs/totals/saving_tally.hpp"

namespace sjoule {

using QualityJoules = std::array<double, quality_names.size()>;
using CauseJoules = std::array<double, waste_cause_names.size()>;

// Less than this makes a total short. Above it, what lacks is the moments at the edges of jobs and batches.
constexpr double full_coverage = 0.99;

// Over the jobs for which the figure is known.
struct Sum {
    double amount = 0;
    std::int64_t jobs = 0;

    [[nodiscard]] Real value() const { return jobs > 0 || amount > 0 ? Real{amount} : std::nullopt; }
};

struct WeightedMean {
    double weighted_sum = 0;
    double weight = 0;
    std::int64_t jobs = 0;

    [[nodiscard]] Real value() const { return weight > 0 ? Real{weighted_sum / weight} : std::nullopt; }
};

// What some jobs, or parts of them, add up to.
struct Tally {
    std::int64_t jobs = 0;
    std::int64_t jobs_that_ran = 0;
    Sum core_hours;
    Sum gpu_hours;
    Sum joules;
    QualityJoules joules_by_quality{};
    std::array<double, scope_names.size() + 1> joules_by_scope{};  // The last is of unknown scope.
    double joules_maybe_without_gpus = 0;  // Of the jobs from accounting whose GPUs may be missing.
    double joules_maybe_shared = 0;        // Slurm's figures, where the records cannot tell who else was on the nodes.
    double joules_partly_read = 0;
    WeightedMean coverage;        // By the node-hours of the jobs that agents were to measure.
    std::int64_t short_jobs = 0;  // Those that lack some or all of their energy.
    Sum wasted_joules;
    double judged_joules = 0;  // The energy of the jobs whose waste is known.
    CauseJoules wasted_joules_by_cause{};
    WeightedMean cpu_efficiency;        // By core-hours.
    WeightedMean memory_efficiency;     // By allocated byte-hours.
    double memory_core_hours = 0;       // Of the jobs in that mean.
    WeightedMean gpu_utilization;       // By GPU-hours.
    WeightedMean gpu_peak_utilization;  // Likewise, of the jobs that have no mean.
    Count gpu_memory_peak_bytes;        // The highest of any job.
    WeightedMean gpu_watts;             // By metered GPU-hours.
    WeightedMean gpu_under_threshold;   // Likewise.
    WeightedMean intensity;             // By kWh, so its sum is grams before the site's PUE.
    double kwh_by_forecast = 0;
    Sum saved_grams;  // Before the PUE too.
    SavingTally saving;
    WeightedMean price;  // By kWh, so its sum is money. It is empty where the price is flat: use cost_of().

    // Amounts count in proportion to `share`, carbon to its own if it has one, and jobs count whole.
    // `mean_price` is that of the share, if it differs from that of the whole.
    void add(const JobSummary& job, double share = 1, Real carbon_share = {}, Real mean_price = {});
    void add(const Tally& other, double share = 1, Real carbon_share = {}, Real mean_price = {});

    [[nodiscard]] Real kwh() const;
    [[nodiscard]] Real metered_gpu_hours() const;
    // Whether its energy, and so its cost and carbon, are lower bounds.
    [[nodiscard]] bool is_short() const { return short_jobs > 0 || coverage.value().value_or(1) < full_coverage; }
    [[nodiscard]] std::optional<Quality> weakest_quality() const;
    // How many of the jobs that ran are missing from one of its figures.
    [[nodiscard]] std::int64_t jobs_without(const auto& figure) const { return jobs_that_ran - figure.jobs; }
};

// One figure that is infinite or not a number would spoil every total that it entered.
inline Real if_finite(Real value) { return value && std::isfinite(*value) ? value : std::nullopt; }

// A map by name that allocates only for a name that is new.
template <class Value>
class ByName {
public:
    Value& operator[](std::string_view name) {
        const auto found = values_.find(name);
        return found != values_.end() ? found->second : values_[std::string{name}];
    }
    [[nodiscard]] auto begin() { return values_.begin(); }
    [[nodiscard]] auto end() { return values_.end(); }

private:
    struct Hash : std::hash<std::string_view> {
        using is_transparent = void;
    };

    std::unordered_map<std::string, Value, Hash, std::equal_to<>> values_;
};

}  // namespace sjoule
