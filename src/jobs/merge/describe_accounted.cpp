#include "jobs/merge/describe_accounted.hpp"

#include <algorithm>

#include "core/model/hostlist.hpp"
#include "core/model/text.hpp"
#include "jobs/merge/accounted_energy.hpp"
#include "jobs/merge/conversions.hpp"
#include "jobs/merge/figures.hpp"
#include "jobs/merge/summaries.hpp"

namespace sjoule {
namespace {

Real seconds_of(Packed<std::int64_t> millis) {
    return millis ? Real{static_cast<double>(*millis) / 1000} : std::nullopt;
}

Text outcome_of(const auto& record) {
    if (record.state.view() == "OUT_OF_MEMORY") return "out of memory";
    if (!is_final_state(record.state.view()) || !record.exit_status) return std::nullopt;
    if (record.signal.value_or(0) > 0) return "killed by signal " + std::to_string(*record.signal);
    // Slurm writes 0:0 for a job that it ended itself.
    if (*record.exit_status == 0 && record.state.view() != "COMPLETED") return std::nullopt;
    return "exit " + std::to_string(*record.exit_status);
}

StepFigures describe_step(const AccountedStep& step) {
    StepFigures figures;
    figures.id = step.id.view();
    if (step.start) figures.start = from_unix_seconds(*step.start);
    figures.elapsed_seconds = step.elapsed_seconds.unpacked<double>();
    figures.outcome = outcome_of(step);
    figures.used.energy.meter_joules = step.joules.unpacked();
    figures.used.cpu.seconds = seconds_of(step.cpu_milliseconds);
    figures.used.cpu.efficiency =
        ratio(figures.used.cpu.seconds, figures.elapsed_seconds.value_or(0) * step.cpus.value_or(0));
    figures.used.memory.peak_bytes = step.peak_bytes.unpacked();
    return figures;
}

// For a dump that does not count nodes: the batch step has the CPUs of one.
bool ran_on_one_node(const Attempt& attempt) {
    const auto cpus = attempt.accounted->cpus;
    const auto has_them_all = [&](const AccountedStep& step) { return step.id.view() == "batch" && step.cpus == cpus; };
    const auto* steps = attempt.accounted_steps;
    return cpus && (*cpus == 1 || (steps != nullptr && std::any_of(steps->begin(), steps->end(), has_them_all)));
}

// A sum over components is known only if each term is.
template <class T>
void add_or_forget(std::optional<T>& total, const std::optional<T>& term, bool first) {
    if (first || (total && term)) {
        add_known(total, term);
    } else {
        total.reset();
    }
}

class Describer {
public:
    explicit Describer(const Settings& settings) : settings_{settings} { facts_.from_accounting = true; }

    void add(const Attempt& attempt) {
        const AccountedJob& record = *attempt.accounted;
        const JobSummary summary = summarise(record, settings_);
        if (first_) describe_lead(attempt, summary);
        add_allocation(record, summary);
        add_energy(record, summary);
        if (attempt.accounted_steps != nullptr) {
            for (const AccountedStep& step : *attempt.accounted_steps) job_.steps.push_back(describe_step(step));
        }
        for (const std::string& note : energy_notes(record, settings_)) add_once(job_.notes, note);
        if (first_ && !facts_.nodes && ran_on_one_node(attempt)) facts_.nodes = 1;
        if (!first_) job_.job.id = std::to_string(record.id.number);
        first_ = false;
    }

    DescribedJob finish() && {
        Resources& used = job_.used;
        used.cpu.efficiency = ratio(used.cpu.seconds, cpu_seconds_held_);
        used.memory.efficiency = ratio(real(used.memory.peak_bytes), real(used.memory.allocated_bytes));
        job_.time.efficiency = ratio(job_.job.elapsed_seconds, real(job_.time.limit_seconds));
        if (!used.energy.joules) {
            const Count meter = used.energy.meter_joules;
            (used.energy = {}).meter_joules = meter;
            job_.sources.clear();
        } else if (used.energy.by_quality.joules.at(index_of(Quality::accounting)) > 0) {
            used.energy.cpu_joules = used.energy.gpu_joules = used.energy.held_joules = std::nullopt;
        } else {
            used.energy.used_joules = *used.energy.joules - used.energy.held_joules.value_or(0);
        }
        const Real watts = ratio(real(used.energy.joules), job_.job.elapsed_seconds);
        if (watts) job_.power.mean_watts = rounded(*watts, 1);
        return {std::move(job_), std::move(facts_)};
    }

private:
    void describe_lead(const Attempt& attempt, const JobSummary& summary) {
        const AccountedJob& record = *attempt.accounted;
        JobFacts& facts = job_.job;
        facts.id = accounted_id(record);
        facts.raw_id = record.raw_id.unpacked<std::int64_t>();
        facts.attempt = attempt.identity.restart_count;
        facts.cluster = known_text(record.cluster.empty() ? settings_.slurm.cluster : record.cluster.view());
        facts.name = known_text(attempt.identity.name);
        facts.user = known_text(attempt.identity.user);
        facts.account = known_text(attempt.identity.account);
        facts.partition = known_text(attempt.identity.partition);
        facts.state = known_text(summary.state);
        if (record.ran) facts.outcome = outcome_of(record);
        facts.submit = summary.submit;
        facts.start = summary.start;
        if (record.end) facts.end = summary.end;
        if (!record.is_runaway() && summary.state != "PENDING")
            facts.elapsed_seconds = record.elapsed_seconds.unpacked<double>();
        facts.suspended_seconds = record.suspended_seconds.unpacked<double>();
        job_.time.limit_seconds = summary.limit_seconds;
        if (summary.wasted_joules) job_.waste.cause = waste_cause_names.at(index_of(summary.waste_cause));
        if (!record.task_list.empty()) {
            job_.notes.push_back("This record stands for at least " + std::to_string(record.tasks) +
                                 " of the array's tasks, which have not run.");
        }
    }

    void add_allocation(const AccountedJob& record, const JobSummary& summary) {
        JobFacts& facts = job_.job;
        for (std::string& node : expand_hostlist(record.hostlist.view()).value_or(std::vector<std::string>{})) {
            if (first_ || std::find(facts.nodes.begin(), facts.nodes.end(), node) == facts.nodes.end())
                facts.nodes.push_back(std::move(node));
        }
        Resources& used = job_.used;
        add_or_forget(facts.cpus, summary.cpus, first_);
        add_or_forget(facts.gpus, summary.gpus, first_);
        add_or_forget(facts_.nodes, summary.nodes, first_);
        raise_to(facts.numbered_steps, summary.numbered_steps);
        add_or_forget(used.cpu.seconds, summary.ran ? seconds_of(record.cpu_milliseconds) : Real{}, first_);
        add_or_forget(
            cpu_seconds_held_,
            summary.cpus && summary.elapsed_seconds ? Real{*real(summary.cpus) * *summary.elapsed_seconds} : Real{},
            first_);
        add_or_forget(used.memory.peak_bytes, summary.peak_bytes, first_);
        add_or_forget(used.memory.allocated_bytes, summary.allocated_bytes, first_);
        add_or_forget(used.io.read_bytes, record.read_bytes.unpacked(), first_);
        add_or_forget(used.io.write_bytes, record.write_bytes.unpacked(), first_);
        facts_.asked_all_memory = facts_.asked_all_memory || record.asked_all_memory;
        if (summary.gpus.value_or(0) == 0) return;
        facts_.gpu_type = record.gpu_type.view();
        raise_to(facts_.gpu_peak_utilization, record.gpu_peak_utilization.unpacked<double>());
    }

    void add_energy(const AccountedJob& record, const JobSummary& summary) {
        const auto whole = [](Real joules) { return joules ? Count{std::llround(*joules)} : std::nullopt; };
        const AccountedEnergy found = energy_of(record, settings_);
        EnergyFigures& energy = job_.used.energy;
        const Count joules = whole(found.joules);
        add_or_forget(energy.joules, joules, first_);
        add_or_forget(energy.meter_joules, record.joules.unpacked(), first_);
        add_or_forget(job_.waste.joules, whole(summary.wasted_joules), first_);
        add_or_forget(facts_.held_joules, found.held_joules(), first_);
        if (!job_.waste.joules) job_.waste.cause.reset();
        if (!joules) return;

        const bool modelled = found.quality == Quality::estimated;
        for (std::size_t i = 0; i < quality_names.size(); ++i) {
            add_known(energy.by_quality.joules.at(i), Count{i == index_of(found.quality) ? *joules : 0});
        }
        if (modelled || !energy.quality) energy.quality = quality_names.at(index_of(found.quality));
        const Text scope = found.scope == Scope::unknown ? Text{} : Text{scope_names.at(index_of(found.scope))};
        energy.scope = first_ || energy.scope == scope ? scope : std::nullopt;
        add_once(job_.sources, modelled ? "model" : "Slurm's ConsumedEnergy");
        if (!modelled) return;
        const Count gpu_joules = whole(found.model->gpu_joules);
        add_known(energy.gpu_joules, gpu_joules);
        add_known(energy.cpu_joules, Count{*joules - gpu_joules.value_or(0)});
        add_known(energy.held_joules, whole(found.model->held_joules));
    }

    const Settings& settings_;
    bool first_ = true;
    Real cpu_seconds_held_;
    Job job_;
    AdviceFacts facts_;
};

}  // namespace

DescribedJob describe_accounted(const std::vector<Attempt>& attempts, const Settings& settings) {
    Describer describer{settings};
    for (const Attempt& attempt : attempts) describer.add(attempt);
    return std::move(describer).finish();
}

}  // namespace sjoule
