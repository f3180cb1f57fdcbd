#pragma once

#include "core/model/job_fields.hpp"
#include "jobs/timeline/load.hpp"

// Scripts rely on these names: add to them, and never rename one.
namespace sjoule {

constexpr const auto& names_of(TraceKind) { return trace_kind_names; }

void visit_fields(Is<Trace> auto& trace, auto&& field) {
    field("label", trace.label);
    field("kind", trace.kind);
    field("colour", trace.colour);
    field("values", trace.values);
    field("lows", trace.lows);
    field("highs", trace.highs);
}

void visit_fields(Is<Level> auto& level, auto&& field) {
    field("label", level.label);
    field("value", level.value);
}

void visit_fields(Is<Panel> auto& panel, auto&& field) {
    field("id", panel.id);
    field("title", panel.title);
    field("unit", panel.unit);
    field("note", panel.note);
    field("top", panel.top);
    field("tick", panel.tick);
    field("levels", panel.levels);
    field("traces", panel.traces);
}

void visit_fields(Is<StepBar> auto& step, auto&& field) {
    field("label", step.label);
    field("from_seconds", step.from_seconds);
    field("to_seconds", step.to_seconds);
    field("lane", step.lane);
    field("failed", step.failed);
}

void visit_fields(Is<Timeline> auto& timeline, auto&& field) {
    field("start", timeline.start);
    field("edges", timeline.edges);
    field("panels", timeline.panels);
    field("steps", timeline.steps);
}

void visit_fields(Is<JobGraph> auto& graph, auto&& field) {
    field("job", graph.job);
    field("timeline", graph.timeline);
}

void visit_fields(Is<GpuLoad> auto& gpu, auto&& field) {
    field("name", gpu.name);
    field("uuid", gpu.uuid);
    field("index", gpu.index);
    field("model", gpu.model);
    field("watts", gpu.watts);
    field("mean_watts", gpu.mean_watts);
    field("idle_watts", gpu.idle_watts);
    field("limit_watts", gpu.limit_watts);
    field("share", gpu.share);
    field("quality", gpu.quality);
    field("utilization", gpu.utilization);
    field("memory_bytes", gpu.memory_bytes);
}

void visit_fields(Is<NodeLoad> auto& node, auto&& field) {
    field("name", node.name);
    field("time", node.time);
    field("watts", node.watts);
    field("quality", node.quality);
    field("cpus", node.cpus);
    field("cpu_utilization", node.cpu_utilization);
    field("memory_bytes", node.memory_bytes);
    field("memory_limit_bytes", node.memory_limit_bytes);
    field("read_bytes_per_second", node.read_bytes_per_second);
    field("write_bytes_per_second", node.write_bytes_per_second);
    field("gpus", node.gpus);
}

void visit_fields(Is<JobLoad> auto& load, auto&& field) {
    field("job", load.job);
    field("limit_seconds", load.limit_seconds);
    field("watts", load.watts);
    field("quality", load.quality);
    field("gpu_threshold_watts", load.gpu_threshold_watts);
    field("verdict", load.verdict);
    field("policy", load.policy);
    field("nodes", load.nodes);
}

void visit_fields(Is<PageOfLoads> auto& page, auto&& field) {
    field("jobs", page.jobs);
    field("next", page.next);
}

}  // namespace sjoule
