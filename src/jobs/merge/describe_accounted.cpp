#include <algorithm>

#include "core/model/hostlist.hpp"
#include "core/model/notes.hpp"
#include "core/model/text.hpp"
#include "jobs/merge/accounted_energy.hpp"
#include "jobs/merge/accounted_record.hpp"
#include "jobs/merge/describe.hpp"
#include "jobs/merge/figures.hpp"

namespace sjoule {
namespace {

Real seconds_of(Packed<std::int64_t> millis) {
    return millis ? Real{static_cast<double>(*millis) / 1000} : std::nullopt;
}

std::optional<Outcome> outcome_of(const auto& record) {
    const auto state = state_of(record);
    if (state == JobState::out_of_memory) return Outcome{Outcome::out_of_memory};
    if (!is_final(state) || !record.exit_status) return std::nullopt;
    if (record.signal > 0) return Outcome{Outcome::signalled, *record.signal};
    // Slurm writes 0:0 for a job that it ended itself.
    if (*record.exit_status == 0 && state != JobState::completed) return std::nullopt;
    return Outcome{Outcome::exited, *record.exit_status};
}

void describe_step(const AccountedStep& step, StepFigures& figures) {
    figures.id = step.id.view();
    figures.name = known_text(step.name.view());
    figures.start = moment(step.start);
    figures.elapsed_seconds = step.elapsed_seconds.unpacked<double>();
    figures.outcome = outcome_of(step);
    figures.used.energy.meter_joules = step.joules.unpacked<double>();
    figures.used.cpu.seconds = seconds_of(step.cpu_milliseconds);
    figures.used.cpu.efficiency =
        ratio(figures.used.cpu.seconds, figures.elapsed_seconds.value_or(0) * step.cpus.value_or(0));
    figures.used.memory.peak_bytes = step.peak_bytes.unpacked();
}

// For a dump that does not count nodes: the batch step has the CPUs of one.
bool ran_on_one_node(const Attempt& attempt) {
    const auto cpus = attempt.accounted->cpus;
    const auto has_them_all = [&](const AccountedStep& step) { return step.id.view() == "batch" && step.cpus == cpus; };
    const auto* steps = attempt.accounted_steps;
    return cpus && (*cpus == 1 || (steps != nullptr && std::ranges::any_of(*steps, has_them_all)));
}

class Describer {
public:
    Describer(const Settings& settings, Job& job, AdviceFacts& facts) : settings_{settings}, job_{job}, facts_{facts} {
        facts_.from_accounting = true;
    }

    void add(const Attempt& attempt) {
        const AccountedJob& accounted = *attempt.accounted;
        JobRecord component;
        const AccountedEnergy found = fill_record(component, accounted, settings_);
        if (first_) describe_lead(attempt, component);
        add_allocation(accounted, component);
        add_energy(accounted, component, component.ran ? found : energy_of(accounted, settings_));
        if (attempt.accounted_steps != nullptr) {
            if (first_) job_.steps.reserve(attempt.accounted_steps->size());
            for (const AccountedStep& step : *attempt.accounted_steps) describe_step(step, job_.steps.emplace_back());
        }
        add_notes(energy_notes(accounted, settings_));
        add_notes(use_notes(accounted));
        if (first_ && !job_.node_count && ran_on_one_node(attempt)) job_.node_count = 1;
        if (!first_) job_.id = JobId{accounted.id.number};
        first_ = false;
    }

    void finish() {
        auto& [energy, cpu, memory, io] = job_.used;
        cpu.efficiency = ratio(cpu.seconds, cpu_seconds_held_);
        memory.efficiency = ratio(real(memory.peak_bytes), real(memory.allocated_bytes));
        job_.time.efficiency = ratio(job_.elapsed_seconds, real(job_.time.limit_seconds));
        if (!energy.joules) {
            const Real meter = energy.meter_joules;
            (energy = {}).meter_joules = meter;
            job_.sources.clear();
        } else if (energy.by_quality[Quality::accounting] > 0) {
            energy.cpu_joules = energy.gpu_joules = energy.held_joules = std::nullopt;
        } else {
            energy.used_joules = *energy.joules - energy.held_joules.value_or(0);
        }
        job_.power.mean_watts = rounded(ratio(energy.joules, job_.elapsed_seconds), 1);
    }

private:
    // A sum over components is known only if each term is.
    template <class T>
    void add_up(std::optional<T>& total, const std::optional<T>& term) const {
        if (first_ || !term) {
            total = term;
        } else if (total) {
            *total += *term;
        }
    }

    void add_notes(std::vector<Note> notes) {
        if (job_.notes.empty()) {
            job_.notes = std::move(notes);
        } else {
            for (Note& note : notes) add_note(job_.notes, std::move(note));
        }
    }

    void describe_lead(const Attempt& attempt, const JobRecord& lead) {
        const AccountedJob& accounted = *attempt.accounted;
        static_cast<JobRecord&>(job_) = lead;
        job_.used = {};
        job_.gpu = {};
        job_.raw_id = accounted.raw_id.unpacked<std::int64_t>();
        job_.attempt = attempt.identity.restart_count;
        job_.cluster = known_text(accounted.cluster.empty() ? settings_.slurm.cluster : accounted.cluster.view());
        take_names(job_, attempt.identity);
        if (accounted.ran) job_.outcome = outcome_of(accounted);
        job_.elapsed_seconds = accounted.is_runaway() || lead.state == JobState::pending
                                   ? Real{}
                                   : accounted.elapsed_seconds.unpacked<double>();
        if (lead.task_list) job_.notes.push_back(notes::waiting_tasks(accounted.tasks));
    }

    void add_allocation(const AccountedJob& accounted, const JobRecord& component) {
        // Components may share nodes.
        if (!first_ && listed_hosts_.empty()) listed_hosts_.insert(job_.hosts.begin(), job_.hosts.end());
        for (std::string& node : expand_hostlist(accounted.hostlist.view()).value_or(std::vector<std::string>{})) {
            if (first_ || listed_hosts_.insert(node).second) job_.hosts.push_back(std::move(node));
        }
        auto& [energy, cpu, memory, io] = job_.used;
        add_up(job_.cpus, component.cpus);
        add_up(job_.gpu_count, component.gpu_count);
        add_up(job_.node_count, component.node_count);
        raise_to(job_.numbered_steps, component.numbered_steps);
        add_up(cpu.seconds, component.ran ? seconds_of(accounted.cpu_milliseconds) : Real{});
        add_up(cpu_seconds_held_, component.cpus && component.elapsed_seconds
                                      ? Real{*component.held_cpus() * *component.elapsed_seconds}
                                      : Real{});
        add_up(memory.peak_bytes, component.used.memory.peak_bytes);
        add_up(memory.allocated_bytes, component.used.memory.allocated_bytes);
        add_up(io.read_bytes, accounted.read_bytes.unpacked());
        add_up(io.write_bytes, accounted.write_bytes.unpacked());
        facts_.asked_all_memory = facts_.asked_all_memory || accounted.asked_all_memory;
        add_up(job_.gpu.boards, component.gpu.boards);
        if (component.gpu_count.value_or(0) == 0) return;
        job_.gpu.type = known_text(accounted.gpu_type.view());
        if (!accounted.uses_mps) add_known(job_.gpu.shards, accounted.gpu_parts.unpacked<std::int64_t>());
        add_known(job_.gpu.memory_peak_bytes, component.gpu.memory_peak_bytes);
        raise_to(job_.gpu.peak_utilization, component.gpu.peak_utilization);
        facts_.has_gpu_parts = facts_.has_gpu_parts || accounted.gpu_parts;
        facts_.gpu_type = accounted.gpu_type.view();
        raise_to(facts_.gpu_peak_utilization, accounted.gpu_peak_utilization.unpacked<double>());
    }

    void add_energy(const AccountedJob& accounted, const JobRecord& component, const AccountedEnergy& found) {
        EnergyFigures& energy = job_.used.energy;
        const Real joules = rounded(found.joules(), 0);
        add_up(energy.joules, joules);
        add_up(energy.meter_joules, has_written_energy(accounted) ? Real{} : accounted.joules.unpacked<double>());
        add_up(job_.waste.joules, rounded(component.waste.joules, 0));
        add_up(facts_.held_joules, found.held_joules());
        if (!job_.waste.joules) job_.waste.cause.reset();
        if (!joules) return;

        for (Real& amount : energy.by_quality.joules) amount = amount.value_or(0);
        *energy.by_quality[Quality::accounting] += found.slurms_joules.value_or(0);
        *energy.by_quality[Quality::estimated] += *joules - found.slurms_joules.value_or(0);
        raise_to(energy.quality, std::optional{found.quality()});
        energy.scope = first_ || energy.scope == found.scope ? found.scope : std::nullopt;
        if (found.slurms_joules) add_once(job_.sources, "Slurm's ConsumedEnergy");
        if (found.estimated_joules) add_once(job_.sources, "model");
        if (found.slurms_joules || !found.model) return;
        const Real gpu_joules = rounded(found.model->gpu_joules, 0);
        add_known(energy.gpu_joules, gpu_joules);
        add_known(energy.cpu_joules, Real{*joules - gpu_joules.value_or(0)});
        add_known(energy.held_joules, Real{std::round(found.model->held_joules)});
    }

    const Settings& settings_;
    bool first_ = true;
    std::set<std::string> listed_hosts_;
    Real cpu_seconds_held_;
    Job& job_;
    AdviceFacts& facts_;
};

}  // namespace

Job describe_accounted(const std::vector<Attempt>& attempts, const Settings& settings, AdviceFacts& facts) {
    Job job;
    Describer describer{settings, job, facts};
    for (const Attempt& attempt : attempts) describer.add(attempt);
    describer.finish();
    return job;
}

}  // namespace sjoule
