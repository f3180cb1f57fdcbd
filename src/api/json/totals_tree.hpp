#pragma once

#include "api/json/json_tree.hpp"
#include "core/model/site.hpp"
#include "jobs/totals/tally.hpp"
#include "jobs/totals/tariff.hpp"

// What the hub's answers about many jobs share. Releases that differ must agree on these names.
namespace sjoule {

void visit_fields(Is<Sum> auto& sum, auto&& field) { SJOULE_FIELDS(sum, amount, jobs); }

void visit_fields(Is<WeightedMean> auto& mean, auto&& field) { SJOULE_FIELDS(mean, weighted_sum, weight, jobs); }

void visit_fields(Is<SavingTally> auto& saving, auto&& field) {
    SJOULE_FIELDS(saving, accepted_jobs, slowed_jobs, unknown_jobs, partly_known_jobs, estimated_jobs, joules,
                  squared_errors, common_error_joules);
}

void visit_fields(Is<Tally> auto& tally, auto&& field) {
    SJOULE_FIELDS(tally, jobs, jobs_that_ran, core_hours, gpu_hours, joules, joules_by_quality, joules_by_scope,
                  joules_maybe_shared, joules_partly_read, joules_maybe_without_gpus, wasted_joules,
                  wasted_joules_by_cause, cpu_efficiency, memory_efficiency, gpu_utilization, gpu_watts,
                  gpu_under_threshold, intensity, kwh_by_forecast, saved_grams);
    SJOULE_FIELDS(tally, coverage, short_jobs, judged_joules, memory_core_hours, gpu_peak_utilization,
                  gpu_memory_peak_bytes, saving, price);
}

void visit_fields(Is<SiteSettings> auto& site, auto&& field) {
    SJOULE_FIELDS(site, name, price_per_kwh, currency, gpu_threshold_watts, pue, embodied_grams_per_cpu_hour,
                  embodied_grams_per_gpu_hour);
    // The prices stay with the hub, since its tallies have their cost in them.
    using Kept = std::shared_ptr<const Tariff>;
    field("prices_vary",
          Converted<std::remove_reference_t<decltype((site.tariff))>, bool>{
              site.tariff, [](const Kept& tariff) { return tariff != nullptr; },
              [](Kept& tariff, const bool& vary) { tariff = vary ? std::make_shared<const Tariff>() : nullptr; }});
}

namespace json {

constexpr int history_schema = 1;

template <class T>
std::string encode(const T& value, const char* kind) {
    Json tree{{"schema", history_schema}};
    tree[kind] = to_tree(value);
    return dump(tree, -1) + "\n";
}

// The renderers index one list by another, so an answer whose lists disagree is refused.
template <class T>
Result<T> decode(std::string_view text, const char* kind, bool (*is_consistent)(const T&)) {
    return parse<T>(text, [&](const Json& tree) -> Result<T> {
        if (tree.at("schema") != history_schema) return fail(from_later_release);
        T value;
        from_tree(tree.at(kind), value);
        if (!is_consistent(value)) return fail(inconsistent);
        return value;
    });
}

}  // namespace json
}  // namespace sjoule
