#pragma once

#include <concepts>
#include <type_traits>

#include "core/model/job.hpp"

// The published name of every field of a job, once, for JSON in both directions and for CSV.
// Scripts rely on these names: add to them, and never rename one.
namespace sjoule {

constexpr int job_schema = 1;

template <class T, class Plain>
concept Is = std::same_as<std::remove_const_t<T>, Plain>;

void visit_fields(Is<JobFacts> auto& job, auto&& field) {
    field("id", job.id);
    field("raw_id", job.raw_id);
    field("attempt", job.attempt);
    field("cluster", job.cluster);
    field("name", job.name);
    field("user", job.user);
    field("account", job.account);
    field("partition", job.partition);
    field("state", job.state);
    field("outcome", job.outcome);
    field("nodes", job.nodes);
    field("cpus", job.cpus);
    field("gpus", job.gpus);
    field("submit", job.submit);
    field("start", job.start);
    field("end", job.end);
    field("elapsed_seconds", job.elapsed_seconds);
    field("suspended_seconds", job.suspended_seconds);
    field("numbered_steps", job.numbered_steps);
}

void visit_fields(Is<JoulesByQuality> auto& amounts, auto&& field) {
    for (std::size_t i = 0; i < quality_names.size(); ++i) field(quality_names.at(i), amounts.joules.at(i));
}

void visit_fields(Is<EnergyFigures> auto& energy, auto&& field) {
    field("joules", energy.joules);
    field("cpu_joules", energy.cpu_joules);
    field("dram_joules", energy.dram_joules);
    field("gpu_joules", energy.gpu_joules);
    field("rest_joules", energy.rest_joules);
    field("held_joules", energy.held_joules);
    field("used_joules", energy.used_joules);
    field("meter_joules", energy.meter_joules);
    field("quality", energy.quality);
    field("by_quality", energy.by_quality);
    field("scope", energy.scope);
    field("coverage", energy.coverage);
}

void visit_fields(Is<PowerFigures> auto& power, auto&& field) {
    field("mean_watts", power.mean_watts);
    field("peak_watts", power.peak_watts);
    field("profile_watts", power.profile_watts);
}

void visit_fields(Is<CpuFigures> auto& cpu, auto&& field) {
    field("seconds", cpu.seconds);
    field("efficiency", cpu.efficiency);
}

void visit_fields(Is<MemoryFigures> auto& memory, auto&& field) {
    field("peak_bytes", memory.peak_bytes);
    field("allocated_bytes", memory.allocated_bytes);
    field("efficiency", memory.efficiency);
    field("cache_peak_bytes", memory.cache_peak_bytes);
    field("oom_kills", memory.oom_kills);
    field("upper_bound_bytes", memory.upper_bound_bytes);
}

void visit_fields(Is<TimeFigures> auto& time, auto&& field) {
    field("limit_seconds", time.limit_seconds);
    field("efficiency", time.efficiency);
}

void visit_fields(Is<IoFigures> auto& io, auto&& field) {
    field("read_bytes", io.read_bytes);
    field("write_bytes", io.write_bytes);
    field("file_opens", io.file_opens);
    field("distinct_files", io.distinct_files);
    field("slurm_queries", io.slurm_queries);
}

void visit_fields(Is<FileSystemFigures> auto& files, auto&& field) {
    field("mount", files.mount);
    field("type", files.type);
    field("kind", files.kind);
    for (std::size_t i = 0; i < file_count_names.size(); ++i) field(file_count_names.at(i), files.counts.values.at(i));
    field("distinct_files", files.distinct_files);
    field("largest_folder_bytes", files.largest_folder_bytes);
}

void visit_fields(Is<TrafficFigures> auto& traffic, auto&& field) {
    field("network", traffic.network);
    field("device", traffic.device);
    field("scope", traffic.scope);
    field("in_bytes", traffic.counts[0]);
    field("out_bytes", traffic.counts[1]);
    field("opens", traffic.counts[2]);
    field("stats", traffic.counts[3]);
}

void visit_fields(Is<EventFigures> auto& event, auto&& field) {
    field("name", event.name);
    field("total", event.total);
    field("complete", event.complete);
    field("multiplexed", event.multiplexed);
    field("step", event.step);
    field("tasks", event.tasks);
    field("least", event.least);
    field("most", event.most);
}

void visit_fields(Is<MetricFigures> auto& metric, auto&& field) {
    field("name", metric.name);
    field("value", metric.value);
    field("socket_wide", metric.socket_wide);
}

void visit_fields(Is<CounterFigures> auto& counters, auto&& field) {
    field("events", counters.events);
    field("instructions_per_cycle", counters.instructions_per_cycle);
    field("flops_per_second", counters.flops_per_second);
    field("gflop_per_joule", counters.gflop_per_joule);
    field("cache_event", counters.cache_event);
    field("cache_misses_per_1000_instructions", counters.cache_misses_per_1000_instructions);
    field("group", counters.group);
    field("metrics", counters.metrics);
}

void visit_fields(Is<CarbonFigures> auto& carbon, auto&& field) {
    field("grams", carbon.grams);
    field("mean_intensity", carbon.mean_intensity);
    field("pue", carbon.pue);
    field("source", carbon.source);
    field("basis", carbon.basis);
    field("coverage", carbon.coverage);
    field("embodied_grams", carbon.embodied_grams);
    field("plan", carbon.plan);
    field("allowed_until", carbon.allowed_until);
    field("planned_start", carbon.planned_start);
    field("planned_intensity", carbon.planned_intensity);
    field("intensity_at_submit", carbon.intensity_at_submit);
    field("expected_saved_grams", carbon.expected_saved_grams);
    field("saved_grams", carbon.saved_grams);
}

void visit_fields(Is<WasteFigures> auto& waste, auto&& field) {
    field("joules", waste.joules);
    field("cause", waste.cause);
}

void visit_fields(Is<GpuFigures> auto& gpu, auto&& field) {
    field("node", gpu.node);
    field("uuid", gpu.uuid);
    field("index", gpu.index);
    field("model", gpu.model);
    field("joules", gpu.joules);
    field("mean_watts", gpu.mean_watts);
    field("idle_watts", gpu.idle_watts);
    field("limit_watts", gpu.limit_watts);
    field("utilization", gpu.utilization);
    field("memory_peak_bytes", gpu.memory_peak_bytes);
    field("sm_activity", gpu.sm_activity);
    field("share", gpu.share);
    field("quality", gpu.quality);
}

void visit_fields(Is<Resources> auto& used, auto&& field) {
    field("energy", used.energy);
    field("cpu", used.cpu);
    field("memory", used.memory);
    field("io", used.io);
}

void visit_fields(Is<NodeFigures> auto& node, auto&& field) {
    field("name", node.name);
    visit_fields(node.used, field);
}

void visit_fields(Is<StepFigures> auto& step, auto&& field) {
    field("id", step.id);
    field("start", step.start);
    field("end", step.end);
    field("elapsed_seconds", step.elapsed_seconds);
    field("outcome", step.outcome);
    visit_fields(step.used, field);
    field("counters", step.counters);
}

void visit_fields(Is<Advice> auto& advice, auto&& field) {
    field("id", advice.id);
    field("text", advice.text);
}

void visit_fields(Is<PolicyNotice> auto& notice, auto&& field) {
    field("time", notice.time);
    field("rule", notice.rule);
    field("action", notice.action);
    field("text", notice.text);
}

void visit_fields(Is<MissingNode> auto& missing, auto&& field) {
    field("node", missing.node);
    field("reason", missing.reason);
}

void visit_fields(Is<Job> auto& job, auto&& field) {
    field("job", job.job);
    visit_fields(job.used, field);
    field("power", job.power);
    field("time", job.time);
    field("carbon", job.carbon);
    field("waste", job.waste);
    field("gpus", job.gpus);
    field("nodes", job.nodes);
    field("steps", job.steps);
    field("files", job.files);
    field("traffic", job.traffic);
    field("counters", job.counters);
    field("advice", job.advice);
    field("policy", job.policy);
    field("sources", job.sources);
    field("missing", job.missing);
    field("notes", job.notes);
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
concept Record = requires(T& record) { visit_fields(record, [](std::string_view, auto&) {}); };

}  // namespace sjoule
