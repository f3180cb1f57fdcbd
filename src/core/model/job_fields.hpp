#pragma once

#include "core/model/for_each.hpp"
#include "core/model/job.hpp"

// The published name of every field of a job, once, for JSON in both directions and for CSV.
// Scripts rely on these names: add to them, and never rename one.
namespace sjoule {

constexpr int job_schema = 1;

// A member that is published in another form than the record keeps it in.
template <class Kept, class Published>
struct Converted {
    Kept& kept;
    Published (*publish)(const std::remove_const_t<Kept>&);
    void (*restore)(std::remove_const_t<Kept>&, const Published&);
};

template <Is<Real> Kept>
Converted<Kept, Count> whole(Kept& joules) {
    return {joules, [](const Real& amount) { return amount ? Count{std::llround(*amount)} : std::nullopt; },
            [](Real& amount, const Count& published) { amount = real(published); }};
}

inline void restore_id(JobRecord& job, const Text& published) {
    const std::string_view text = view_of(published);
    const std::size_t list = text.find("_[");
    job.id = parse_job_id(text.substr(0, list));
    if (list != std::string_view::npos) job.task_list = text.substr(list + 2, text.size() - list - 3);
}

template <auto member, class Kept>
auto of_each_note(Kept& notes) {
    using List = decltype(each_of<member>(notes));
    return Converted<Kept, List>{notes, each_of<member>, [](std::vector<Note>& all, const List& values) {
                                     all.resize(std::max(all.size(), values.size()));
                                     for (std::size_t i = 0; i < values.size(); ++i) all[i].*member = values[i];
                                 }};
}

// The record's use, time and waste are published beside this object, and not inside it.
template <Is<JobRecord> Kept>
void visit_fields(Kept& job, auto&& field) {
    field("id", Converted<Kept, Text>{job, id_text, restore_id});
    SJOULE_FIELDS(job, raw_id, attempt, cluster, name, user, account, partition, state, outcome);
    field("nodes", job.hosts);
    field("cpus", job.cpus);
    field("gpus", job.gpu_count);
    SJOULE_FIELDS(job, submit, start, end, elapsed_seconds, suspended_seconds, numbered_steps, mean_cpus, last_cpus);
    SJOULE_FIELDS(job, tag, cpu_model);
}

void visit_fields(Is<JoulesByQuality> auto& amounts, auto&& field) {
    for (std::size_t i = 0; i < quality_names.size(); ++i) field(quality_names.at(i), whole(amounts.joules.at(i)));
}

void visit_fields(Is<EnergyFigures> auto& energy, auto&& field) {
    field("joules", whole(energy.joules));
    field("cpu_joules", whole(energy.cpu_joules));
    field("dram_joules", whole(energy.dram_joules));
    field("gpu_joules", whole(energy.gpu_joules));
    field("rest_joules", whole(energy.rest_joules));
    field("held_joules", whole(energy.held_joules));
    field("used_joules", whole(energy.used_joules));
    field("meter_joules", whole(energy.meter_joules));
    SJOULE_FIELDS(energy, quality, by_quality, scope, coverage);
}

void visit_fields(Is<PowerFigures> auto& power, auto&& field) {
    SJOULE_FIELDS(power, mean_watts, peak_watts, profile_watts);
}

void visit_fields(Is<CpuFigures> auto& cpu, auto&& field) { SJOULE_FIELDS(cpu, seconds, efficiency); }

void visit_fields(Is<MemoryFigures> auto& memory, auto&& field) {
    SJOULE_FIELDS(memory, peak_bytes, allocated_bytes, efficiency, cache_peak_bytes, oom_kills, upper_bound_bytes);
}

void visit_fields(Is<TimeFigures> auto& time, auto&& field) { SJOULE_FIELDS(time, limit_seconds, efficiency); }

void visit_fields(Is<IoFigures> auto& io, auto&& field) {
    SJOULE_FIELDS(io, read_bytes, write_bytes, file_opens, distinct_files, slurm_queries);
}

void visit_fields(Is<FileSystemFigures> auto& files, auto&& field) {
    SJOULE_FIELDS(files, mount, type, kind);
    for (std::size_t i = 0; i < file_count_names.size(); ++i) field(file_count_names.at(i), files.counts.values.at(i));
    SJOULE_FIELDS(files, distinct_files, largest_folder_bytes);
}

void visit_fields(Is<TrafficFigures> auto& traffic, auto&& field) {
    SJOULE_FIELDS(traffic, network, device, scope);
    field("in_bytes", traffic.counts[0]);
    field("out_bytes", traffic.counts[1]);
    field("opens", traffic.counts[2]);
    field("stats", traffic.counts[3]);
}

void visit_fields(Is<EventFigures> auto& event, auto&& field) {
    SJOULE_FIELDS(event, name, total, complete, multiplexed, step, tasks, least, most);
}

void visit_fields(Is<MetricFigures> auto& metric, auto&& field) { SJOULE_FIELDS(metric, name, value, socket_wide); }

void visit_fields(Is<CounterFigures> auto& counters, auto&& field) {
    SJOULE_FIELDS(counters, events, instructions_per_cycle, flops_per_second, gflop_per_joule, cache_event,
                  cache_misses_per_1000_instructions, group, metrics);
}

void visit_fields(Is<CarbonFigures> auto& carbon, auto&& field) {
    SJOULE_FIELDS(carbon, grams, mean_intensity, pue, source, basis, coverage, embodied_grams, plan, allowed_until,
                  planned_start, planned_intensity, intensity_at_submit, expected_saved_grams, saved_grams);
}

void visit_fields(Is<WasteFigures> auto& waste, auto&& field) {
    field("joules", whole(waste.joules));
    field("cause", waste.cause);
}

void visit_fields(Is<CostFigures> auto& cost, auto&& field) { SJOULE_FIELDS(cost, amount, currency); }

void visit_fields(Is<GpuTotals> auto& gpu, auto&& field) {
    SJOULE_FIELDS(gpu, boards, shards, type, utilization, peak_utilization, memory_peak_bytes, mean_watts);
}

void visit_fields(Is<GpuFigures> auto& gpu, auto&& field) {
    SJOULE_FIELDS(gpu, node, uuid, index, model, joules, mean_watts, idle_watts, limit_watts, utilization,
                  memory_peak_bytes, sm_activity, share, quality);
}

void visit_fields(Is<Resources> auto& used, auto&& field) { SJOULE_FIELDS(used, energy, cpu, memory, io); }

void visit_fields(Is<NodeFigures> auto& node, auto&& field) {
    field("name", node.name);
    visit_fields(node.used, field);
}

void visit_fields(Is<StepFigures> auto& step, auto&& field) {
    SJOULE_FIELDS(step, id, name, start, end, elapsed_seconds, outcome);
    visit_fields(step.used, field);
    field("counters", step.counters);
}

void visit_fields(Is<PhaseSpan> auto& span, auto&& field) { SJOULE_FIELDS(span, from_seconds, to_seconds); }

void visit_fields(Is<PhaseFigures> auto& phase, auto&& field) {
    SJOULE_FIELDS(phase, name, elapsed_seconds, energy, gpu_utilization, interpolated_seconds, spans);
}

void visit_fields(Is<WorkFigures> auto& work, auto&& field) { SJOULE_FIELDS(work, units, joules_per_unit); }

void visit_fields(Is<SavingFigures> auto& saving, auto&& field) {
    SJOULE_FIELDS(saving, allowed_slowdown, method, slowdown, slowdown_error, slowdown_bound, joules, joules_error,
                  quality, control, best_level, limit_extension_seconds, trial);
}

void visit_fields(Is<Advice> auto& advice, auto&& field) { SJOULE_FIELDS(advice, id, text); }

void visit_fields(Is<PolicyNotice> auto& notice, auto&& field) { SJOULE_FIELDS(notice, time, rule, action, text); }

void visit_fields(Is<MissingNode> auto& missing, auto&& field) {
    field("node", missing.node);
    field("reason", missing.reason.text);
    field("code", missing.reason.code);
}

template <Is<Job> Whole>
void visit_fields(Whole& job, auto&& field) {
    field("job", static_cast<std::conditional_t<std::is_const_v<Whole>, const JobRecord, JobRecord>&>(job));
    visit_fields(job.used, field);
    SJOULE_FIELDS(job, power, time, carbon, waste, gpus, nodes, steps, files, traffic, counters, advice, policy,
                  sources, missing);
    field("notes", of_each_note<&Note::text>(job.notes));
    field("note_codes", of_each_note<&Note::code>(job.notes));
    SJOULE_FIELDS(job, gpu, cost, phases, work, saving);
}

template <class T>
constexpr bool is_optional = false;
template <class T>
constexpr bool is_optional<std::optional<T>> = true;

template <class T>
constexpr bool is_list = false;
template <class T>
constexpr bool is_list<std::vector<T>> = true;

template <class T>
constexpr bool is_converted = false;
template <class Kept, class Published>
constexpr bool is_converted<Converted<Kept, Published>> = true;

// It is published as the text that to_string() gives.
template <class T>
concept Parsed = requires { T::parse(""); };

template <class T>
concept Record = requires(T& record) { visit_fields(record, [](std::string_view, auto&&) {}); };

}  // namespace sjoule
