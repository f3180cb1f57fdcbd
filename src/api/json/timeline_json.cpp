#include "api/json/json.hpp"
#include "api/json/json_tree.hpp"
#include "api/json/timeline_fields.hpp"

namespace sjoule {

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
