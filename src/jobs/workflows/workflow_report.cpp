#include "jobs/workflows/workflow_report.hpp"

#include <algorithm>

#include "core/model/text.hpp"
#include "jobs/requests/engine_settings.hpp"

namespace sjoule {
namespace {

void add_parts(EnergyFigures& sum, const EnergyFigures& job, bool is_first) {
    constexpr std::array parts{&EnergyFigures::cpu_joules,  &EnergyFigures::dram_joules, &EnergyFigures::gpu_joules,
                               &EnergyFigures::rest_joules, &EnergyFigures::held_joules, &EnergyFigures::used_joules};
    // Every job that has its parts has `held_joules`.
    const bool stays_known = job.held_joules && (is_first || sum.held_joules);
    for (const auto part : parts) {
        add_known(sum.*part, job.*part);
        if (!stays_known) (sum.*part).reset();
    }
}

}  // namespace

void JobSums::add(const JobSummary& job) {
    if (job.ran && job.used.energy.joules > 0) add_parts(parts, job.used.energy, tally.joules.amount <= 0);
    tally.add(job);
    if (is_failure(job.state)) failed += job.tasks;
    if (job.state == JobState::cancelled) cancelled += job.tasks;
    if (job.state && !is_final(job.state) && !job.end) unfinished += job.tasks;
    if (!job.ran) return;
    if (is_running_or_suspended(job.state)) ++running;
    if (awaits_slurm(job)) ++awaited;
    if (const auto span = span_of(job)) {
        lower_to(start, {span->from});
        raise_to(until, {span->to});
    }
    add_known(job_seconds, if_finite(job.elapsed_seconds));
    add_known(work_units, if_finite(job.work.units));
    if (job.work.units && job.work.joules_per_unit) work_joules += *job.work.units * *job.work.joules_per_unit;
}

Real JobSums::elapsed_seconds() const {
    if (tally.jobs_that_ran == 1) return job_seconds;
    return start && until ? Real{to_seconds(*until - *start)} : std::nullopt;
}

Real JobSums::joules_per_unit() const {
    return work_units > 0 && work_joules > 0 ? Real{work_joules / *work_units} : std::nullopt;
}

EnergyFigures JobSums::energy() const {
    EnergyFigures energy = parts;
    energy.joules = tally.joules.value();
    energy.quality = tally.weakest_quality();
    energy.coverage = rounded(tally.coverage.value(), 4);
    for (std::size_t i = 0; i < quality_names.size(); ++i) {
        if (tally.joules_by_quality.at(i) > 0) energy.by_quality.joules.at(i) = tally.joules_by_quality.at(i);
    }
    // A sum that has any components alone is no more than components.
    const auto [of_nodes, of_components, of_unknown_scope] = tally.joules_by_scope;
    if (of_components > 0) {
        energy.scope = Scope::components;
    } else if (of_nodes > 0 && of_unknown_scope <= 0) {
        energy.scope = Scope::node;
    }
    return energy;
}

Result<std::string> engine_settings_of(const WorkflowReport& report, Engine engine, bool groups_short_jobs) {
    std::vector<RuleSuggestion> rules;
    for (const TaskRow& task : report.tasks) {
        if (task.engine == engine && task.name)
            rules.push_back({*task.name, task.suggested, groups_short_jobs ? task.group_size : std::nullopt});
    }
    if (rules.empty() || engine == Engine::submitit) {
        return fail(printable(report.run.id) + " has no rule or process of " + std::string{name_of(engine)} +
                    " to write settings for. Without --format, its suggested requests are in a table.");
    }
    std::ranges::sort(rules, {}, &RuleSuggestion::rule);
    return engine == Engine::snakemake ? snakemake_profile(rules, report.run.id)
                                       : nextflow_config(rules, report.run.id);
}

void recount_carbon(WorkflowReport& report, const GridIntensity& grid) {
    const auto forget = [](Tally& tally) {
        tally.intensity = {};
        tally.kwh_by_forecast = 0;
        tally.saved_grams = {};
    };
    report.intensity_source = grid.source;
    forget(report.sums.tally);
    for (TaskRow& task : report.tasks) {
        forget(task.sums.tally);
        for (const auto& [from, to, joules] : task.spans) {
            const auto stretch = grid.series.over(from, to);
            if (!if_known_enough(stretch)) continue;
            const double kwh = joules / joules_per_kwh;
            for (Tally* tally : {&task.sums.tally, &report.sums.tally}) {
                tally->intensity.weighted_sum += kwh * stretch.mean;
                tally->intensity.weight += kwh;
                ++tally->intensity.jobs;
                if (stretch.has_forecast) tally->kwh_by_forecast += kwh;
            }
        }
    }
}

}  // namespace sjoule
