#include "slurm/sacct/step_totals.hpp"

#include <algorithm>
#include <tuple>

#include "core/model/accounted_checks.hpp"
#include "slurm/sacct/step_overlap.hpp"

namespace sjoule::sacct {
namespace {

using Kind = StepId::Kind;

// Slurm samples a step when it starts, and then every 30 s unless the site says otherwise.
constexpr std::uint32_t usual_sampling_seconds = 30;

bool has_certain_id(const StepRecord& step) { return step.id.kind <= Kind::numbered; }
bool does_work(const StepRecord* step) { return step->id.kind != Kind::external; }

bool conflict(const StepRecord& a, const StepRecord& b) {
    return a.phase != Phase::running && b.phase != Phase::running && a.shown != b.shown;
}

// The batch step has the first node for the whole run. The others are known only from the steps that ran on them, and
// only if those cover nearly all of the job, once.
Packed<std::int64_t> without_double_counting(const AccountedJob& job, const StepRecord& script, const Steps& steps) {
    double node_seconds = 0;
    double joules = 0;
    for (const StepRecord* step : steps) {
        if (step == &script || !step->shown.joules) continue;
        if (!step->nodes || !step->shown.elapsed_seconds) return {};
        node_seconds += static_cast<double>(*step->nodes) * *step->shown.elapsed_seconds;
        joules += static_cast<double>(*step->shown.joules);
    }
    if (!job.nodes) return node_seconds > 0 ? Packed<std::int64_t>{} : job.joules;
    const double covered =
        node_seconds / (static_cast<double>(*job.nodes) * std::max(job.elapsed_seconds.value_or(0), 1U));
    return covered >= 0.95 && covered <= 1.02 ? Packed{static_cast<std::int64_t>(joules)} : Packed<std::int64_t>{};
}

void look_for_written_energy(AccountedJob& job, const Steps& steps) {
    // 1 November 2025. No earlier Slurm than 25.11 lets a job's energy be changed.
    constexpr std::uint32_t first_possible_end = 1'761'955'200;
    if (!job.joules || job.end.value_or(first_possible_end) < first_possible_end) return;
    job.energy_was_written = !steps.empty() && std::ranges::all_of(steps, &StepRecord::has_zero_joules);
}

// The extern step covers all nodes for the whole run. Without one, Slurm adds up the steps, though they overlap.
void sum_energy(AccountedJob& job, const Steps& steps) {
    const Packed<std::uint32_t> most_nodes = job.nodes ? job.nodes : job.cpus;
    const StepRecord* script = nullptr;
    const StepRecord* external = nullptr;
    Value all_steps = 0;
    const bool is_on_one_node = job.nodes.value_or(0) == 1;
    for (StepRecord* step : steps) {
        auto& joules = step->shown.joules;
        if (!joules || step->phase == Phase::running) continue;
        const auto seconds = step->shown.elapsed_seconds ? step->shown.elapsed_seconds : job.wall_seconds();
        if (!is_possible_energy(*joules, step->nodes ? step->nodes : most_nodes, seconds)) {
            joules = {};
            if (!does_work(step) && !job.joules) job.energy_rejected = true;
            continue;
        }
        all_steps = std::min(all_steps + *joules, enormous);
        if (step->id.kind == Kind::batch) script = step;
        if (!does_work(step)) external = step;
    }
    if (external != nullptr || (script != nullptr && is_on_one_node)) {
        const Value covering = *(external != nullptr ? external : script)->shown.joules;
        const bool is_a_sum = job.joules && *job.joules > covering + covering / 50;
        if (!job.joules || is_a_sum) job.joules = covering;
    } else if (script != nullptr && job.joules && std::abs(*job.joules - all_steps) <= all_steps / 50) {
        job.joules = without_double_counting(job, *script, steps);
        job.energy_rejected = !job.joules;
    }
}

// Slurm can lose all of it when it kills the step. Even tasks that only sleep use some, unless they are very small.
bool lost_its_cpu_time(const StepRecord* step) {
    const AccountedStep& shown = step->shown;
    const bool is_tiny = shown.peak_bytes && *shown.peak_bytes < bytes_of_a_launcher * step->tasks.value_or(1);
    return step->id.kind == Kind::numbered && shown.cpu_milliseconds.value_or(1) == 0 && !is_tiny &&
           shown.elapsed_seconds.value_or(0) >= usual_sampling_seconds;
}

// The job's own figure is already the sum over its finished steps, unless Slurm left their TotalCPU at 0.
void sum_cpu_time(AccountedJob& job, Phase phase, const Steps& steps) {
    const Value own = job.cpu_milliseconds.value_or(0);
    job.cpu_milliseconds = {};
    if (phase == Phase::running) return;
    Value total = 0;
    bool each_is_known = std::any_of(steps.begin(), steps.end(), does_work);
    for (const StepRecord* step : steps) {
        each_is_known = each_is_known && (step->shown.cpu_milliseconds || !does_work(step));
        total = std::min(total + step->shown.cpu_milliseconds.value_or(0), enormous);
    }
    if (std::ranges::any_of(steps, lost_its_cpu_time)) return;
    if (own > 0) {
        job.cpu_milliseconds = total > own + own / 100 + 1000 ? total : own;
    } else if (each_is_known) {
        job.cpu_milliseconds = total;
    }
}

// A step's figure goes with its job's: if Slurm gathered nothing for the job, a step's 0 means nothing either.
void reject_impossible_step_figures(const AccountedJob& job, AccountedStep& step) {
    const auto seconds = step.elapsed_seconds ? step.elapsed_seconds : job.wall_seconds();
    const bool is_zero = step.cpu_milliseconds.value_or(1) == 0;
    if ((is_zero && (!job.cpu_milliseconds || !step.peak_bytes)) ||
        !is_possible_cpu_time(step.cpu_milliseconds.value_or(0), job.cpus, seconds)) {
        step.cpu_milliseconds = {};
    }
    if (step.peak_bytes && !is_possible_peak(*step.peak_bytes, job)) step.peak_bytes = {};
}

// Such a step was sampled only before its program began.
bool was_too_short_to_sample(const StepRecord& step) {
    return step.shown.elapsed_seconds.value_or(usual_sampling_seconds) < usual_sampling_seconds &&
           step.shown.peak_bytes.value_or(0) < bytes_of_a_launcher * step.tasks.value_or(1);
}

// Advice sets --mem by this, so it errs high: the mean would be too little where one rank holds more than the rest.
Value fullest_node_bytes(const StepRecord& step, std::uint32_t nodes) {
    const Value total = *step.shown.peak_bytes;
    if (nodes == 1 || step.task_peak_mib.value_or(0) == 0 || !step.tasks) return total;
    const Value tasks_on_a_node = (Value{*step.tasks} + nodes - 1) / nodes;
    const Value most_mib =
        std::min(Value{*step.task_peak_mib} * std::min<Value>(tasks_on_a_node, 1 << 20), total / mebibyte + 1);
    return std::clamp(most_mib * mebibyte, total / nodes, total);
}

void find_peaks(AccountedJob& job, const Steps& steps, Diagnostics& diagnostics) {
    Value peak = job.peak_bytes.value_or(0);
    Value node_peak = Value{job.node_peak_mib.value_or(0)} * mebibyte;
    Value script_peak = 0;  // The batch script holds its memory while its steps run.
    bool lost = false;
    bool nodes_known = true;
    bool work_sampled = peak > 0;
    for (StepRecord* step : steps) {
        if (step->peak_is_of_one_task && job.cpus.value_or(0) != 1) {
            step->shown.peak_bytes = {};
            step->peak_lost = true;
            if (diagnostics.is_first("tasks")) {
                diagnostics.tell(
                    step->line,
                    "MaxRSS is that of a step's largest task, and the dump does not say how many it had, so the "
                    "memory of jobs with such steps is left unknown. Add NTasks to the dump's columns.");
            }
        }
        lost = lost || step->peak_lost || (step->was_cut_by_resize && does_work(step));
        if (!step->shown.peak_bytes) continue;
        const Value bytes = *step->shown.peak_bytes;
        const bool on_one_node = job.nodes.value_or(0) == 1 || step->tasks.value_or(0) == 1;
        const std::uint32_t nodes = step->nodes.value_or(on_one_node ? 1 : 0);
        peak = std::max(peak, bytes);
        if (step->id.kind == Kind::batch) {
            script_peak = bytes;
        } else if (nodes > 0) {
            node_peak = std::max(node_peak, fullest_node_bytes(*step, nodes));
        }
        nodes_known = nodes_known && (nodes > 0 || !does_work(step));
        work_sampled = work_sampled || (does_work(step) && !was_too_short_to_sample(*step));
    }
    // Then all that Slurm saw is the script that started them.
    const auto was_missed = [](const StepRecord* step) { return does_work(step) && was_too_short_to_sample(*step); };
    if (peak < bytes_of_a_launcher && std::ranges::any_of(steps, was_missed)) return;
    if (lost || !work_sampled) return;
    const Value side_by_side =
        most_at_once(job, steps, [](const StepRecord& step) { return step.shown.peak_bytes.value_or(0); });
    if (side_by_side > peak) {
        job.steps_overlap = true;
        // Their peaks need not have come at one time, and together they had no more than the job.
        const bool each_is_possible = is_possible_peak(peak, job);
        peak = each_is_possible ? std::max(peak, std::min(side_by_side, job.allocated_bytes.value_or(enormous))) : peak;
        node_peak = peak;
    }
    job.peak_bytes = peak;
    if (nodes_known) job.node_peak_mib = packed<std::uint32_t>((node_peak + script_peak + mebibyte - 1) / mebibyte);
}

Packed<std::int64_t> sum_bytes(const Steps& steps, Value StepRecord::* bytes) {
    Value total = 0;
    bool work_counted = false;
    for (const StepRecord* step : steps) {
        if (step->phase == Phase::running || step->was_cut_by_resize || (step->*bytes == unreadable && does_work(step)))
            return {};
        if (!known(step->*bytes)) continue;
        total = std::min(total + step->*bytes, enormous);
        work_counted = work_counted || does_work(step);
    }
    return work_counted ? Packed{total} : Packed<std::int64_t>{};
}

// The batch script's own use of a GPU is taken to be beside that of its steps.
Value gpu_total_at_once(const AccountedJob& job, const Steps& steps, FigureOfStep figure_of) {
    Value total = most_at_once(job, steps, figure_of);
    for (const StepRecord* step : steps) total += step->id.kind < Kind::numbered ? figure_of(*step) : 0;
    return total;
}

void find_gpu_peaks(AccountedJob& job, const Steps& steps) {
    const std::uint32_t gpus = job.gpus.value_or(0);
    // Slurm cannot measure a MIG slice, and gives 0 for it.
    if (gpus == 0 || (!job.gpu_parts && *job.gpu_boards != static_cast<float>(gpus))) return;
    bool measured = false;
    std::uint32_t peak_mib = 0;
    for (const StepRecord* step : steps) {
        if ((step->gpu_usage_lost || step->was_cut_by_resize) && does_work(step)) return;
        // Each task can report all of the job's GPUs, but no more.
        if (step->tasks && step->gpu_percent.value_or(0) > Value{110} * gpus * *step->tasks) return;
        const bool was_sampled = step->gpu_percent.value_or(0) > 0 ||
                                 step->shown.elapsed_seconds.value_or(usual_sampling_seconds) >= usual_sampling_seconds;
        measured = measured || (step->gpu_percent && does_work(step) && was_sampled);
        const bool one_task_each = step->gpu_task_mib && step->tasks && *step->tasks <= gpus;
        peak_mib = std::max(peak_mib, one_task_each ? *step->gpu_task_mib : step->gpu_total_mib.value_or(0));
    }
    const Value total_mib =
        gpu_total_at_once(job, steps, [](const StepRecord& step) -> Value { return step.gpu_total_mib.value_or(0); });
    // No GPU has a tebibyte.
    if (total_mib > 0 && total_mib < Value{gpus} * mebibyte) {
        job.gpu_total_peak_mib = packed<std::uint32_t>(total_mib);
        if (peak_mib > 0) job.gpu_peak_mib = peak_mib;
    }
    if (!measured) return;
    const Value percent =
        gpu_total_at_once(job, steps, [](const StepRecord& step) -> Value { return step.gpu_percent.value_or(0); });
    job.gpu_peak_utilization = std::min(static_cast<float>(percent) / (100 * static_cast<float>(gpus)), 1.0F);
}

// Steps that each have all of the job's CPUs cannot run side by side.
Packed<std::uint32_t> tasks_of_each_step(const AccountedJob& job, const Steps& steps) {
    Packed<std::uint32_t> tasks;
    for (const StepRecord* step : steps) {
        if (step->id.kind < Kind::numbered) continue;
        const bool ran_alone = *job.numbered_steps == 1 || (job.cpus && step->shown.cpus == job.cpus);
        if (!ran_alone || !step->tasks || (tasks && tasks != step->tasks)) return {};
        tasks = step->tasks;
    }
    return tasks;
}

void sum_usage(AccountedJob& job, const Steps& steps, Diagnostics& diagnostics) {
    find_peaks(job, steps, diagnostics);
    job.read_bytes = sum_bytes(steps, &StepRecord::read_bytes);
    job.write_bytes = sum_bytes(steps, &StepRecord::write_bytes);
    find_gpu_peaks(job, steps);
}

}  // namespace

void drop_repeated_steps(Steps& steps, Diagnostics& diagnostics) {
    const auto out_of_order = [](const StepRecord* a, const StepRecord* b) { return a->id >= b->id; };
    if (std::adjacent_find(steps.begin(), steps.end(), out_of_order) == steps.end()) return;
    // Of each id, the most final and latest comes first.
    std::sort(steps.begin(), steps.end(), [](const StepRecord* a, const StepRecord* b) {
        return std::tuple{a->id, a->phase == Phase::running, b->line, b->listing} <
               std::tuple{b->id, b->phase == Phase::running, a->line, a->listing};
    });
    Steps kept;
    const StepRecord* best = nullptr;
    for (StepRecord* step : steps) {
        if (best == nullptr || step->id != best->id) {
            best = kept.emplace_back(step);
            continue;
        }
        if (step->listing != best->listing || (has_certain_id(*step) && !conflict(*step, *kept.back()))) continue;
        // A spreadsheet makes step 1 of step 10, but there is only one batch step to an attempt.
        if (step->id.kind >= Kind::numbered) {
            kept.push_back(step);
            continue;
        }
        for (const StepRecord* doubtful : steps) {
            diagnostics.skip(doubtful->line,
                             "this step's job has two different " + to_string(step->id) +
                                 " steps, and nothing tells which attempt each belongs to. Leave the rows in sacct's "
                                 "order, or add Start to the dump's columns.");
        }
        kept.clear();
        break;
    }
    steps = std::move(kept);
}

void sum_up(AccountedJob& job, Phase phase, const Steps& steps, Diagnostics& diagnostics) {
    look_for_written_energy(job, steps);
    sum_energy(job, steps);
    sum_cpu_time(job, phase, steps);
    if (!steps.empty()) sum_usage(job, steps, diagnostics);
    reject_impossible_figures(job);
    if (steps.empty()) return;
    for (StepRecord* step : steps) {
        reject_impossible_step_figures(job, step->shown);
        job.has_unrecorded_steps = job.has_unrecorded_steps || (step->was_cut_by_resize && does_work(step));
    }
    std::uint32_t numbered = 0;
    const StepRecord* previous = nullptr;
    for (const StepRecord* step : steps) {
        if (step->id.kind == Kind::untold) return;
        const bool another_component =
            previous != nullptr && previous->id.component_after != 0 && previous->id.number == step->id.number;
        if (step->id.kind >= Kind::numbered && !another_component) ++numbered;
        previous = step;
    }
    job.numbered_steps = numbered;
    job.step_tasks = tasks_of_each_step(job, steps);
    job.is_interactive =
        std::ranges::none_of(steps, [](const StepRecord* step) { return step->id.kind == Kind::batch; });
}

void take_usage(AccountedJob& job, StepRecord& step, Diagnostics& diagnostics) { sum_usage(job, {&step}, diagnostics); }

}  // namespace sjoule::sacct
