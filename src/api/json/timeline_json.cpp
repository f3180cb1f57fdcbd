#include "api/json/json.hpp"
#include "api/json/json_tree.hpp"
#include "core/model/job_fields.hpp"
#include "jobs/timeline/load.hpp"

namespace sjoule {

// Scripts rely on these names: add to them, and never rename one.

// NOLINTBEGIN(misc-use-internal-linkage): templates find these by argument-dependent lookup.
void visit_fields(Is<Trace> auto& trace, auto&& field) {
    SJOULE_FIELDS(trace, label, kind, colour, values, lows, highs);
}

void visit_fields(Is<Level> auto& level, auto&& field) { SJOULE_FIELDS(level, label, value); }

void visit_fields(Is<Panel> auto& panel, auto&& field) {
    SJOULE_FIELDS(panel, id, title, unit, note, top, tick, levels, traces);
}

void visit_fields(Is<StepBar> auto& step, auto&& field) {
    SJOULE_FIELDS(step, label, from_seconds, to_seconds, lane, failed);
}

void visit_fields(Is<Timeline> auto& timeline, auto&& field) {
    SJOULE_FIELDS(timeline, start, edges, panels, steps, phases);
}

void visit_fields(Is<JobGraph> auto& graph, auto&& field) { SJOULE_FIELDS(graph, job, timeline); }

void visit_fields(Is<GpuLoad> auto& gpu, auto&& field) {
    SJOULE_FIELDS(gpu, name, uuid, index, model, watts, mean_watts, idle_watts, limit_watts, share, quality,
                  utilization, memory_bytes);
}

void visit_fields(Is<NodeLoad> auto& node, auto&& field) {
    SJOULE_FIELDS(node, name, time, watts, quality, cpus, cpu_utilization, memory_bytes, memory_limit_bytes,
                  read_bytes_per_second, write_bytes_per_second, gpus);
}

void visit_fields(Is<JobLoad> auto& load, auto&& field) {
    field("job", load.job);
    field("limit_seconds", load.job.time.limit_seconds);
    SJOULE_FIELDS(load, watts, quality, gpu_threshold_watts, verdict, policy, nodes);
}

void visit_fields(Is<PageOfLoads> auto& page, auto&& field) { SJOULE_FIELDS(page, jobs, next); }
// NOLINTEND(misc-use-internal-linkage)

std::string render_json(const JobGraph& graph) { return json::dump(json::to_tree(graph), -1) + "\n"; }

std::string render_json(const Timeline& timeline) { return json::dump(json::to_tree(timeline), -1); }

std::string render_json(const PageOfLoads& page) { return json::dump(json::to_tree(page), -1) + "\n"; }

std::string render_json(const std::vector<JobLoad>& jobs) { return json::dump(json::to_tree(jobs), 2) + "\n"; }

Result<JobGraph> parse_graph_json(std::string_view text) {
    return json::parse<JobGraph>(text, [](const json::Json& tree) -> Result<JobGraph> {
        if (tree.at("job").at("schema") != job_schema) return fail(json::from_later_release);
        JobGraph graph;
        json::from_tree(tree, graph);
        if (!graph.timeline.is_consistent()) return fail(json::inconsistent);
        return graph;
    });
}

Result<PageOfLoads> parse_loads_json(std::string_view text) {
    return json::parse<PageOfLoads>(text, [](const json::Json& tree) {
        PageOfLoads page;
        json::from_tree(tree.at("jobs"), page.jobs);
        json::from_tree(tree.at("next"), page.next);
        return page;
    });
}

}  // namespace sjoule
