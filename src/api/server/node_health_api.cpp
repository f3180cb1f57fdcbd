#include "api/server/node_health_api.hpp"

#include "api/server/handlers.hpp"
#include "api/server/portal.hpp"
#include "core/system/clock.hpp"
#include "output/html/nodes_page.hpp"

namespace sjoule {

void add_node_findings(Exposition& out, const NodeFindings& findings) {
    for (const NodeFinding& finding : findings) {
        const Exposition::Labels labels{{"node", finding.node}, {"finding", name_of(finding.id)}};
        out.add("node_finding", "A fault of the node that has lasted for health.window.", labels, 1);
        out.add("node_finding_watts", "The excess power that a finding costs, when it was last seen.", labels,
                rounded(finding.watts, 0));
    }
}

HttpResult<HttpReply> view_nodes(const RequestContext& request) {
    NodesView view;
    view.window = request.hub.settings.health.window;
    const auto page = only_arguments(request.visit, {"page"}).and_then([&] { return page_number(request.visit); });
    if (!page) return tl::unexpected{page.error()};
    view.page = *page;
    const auto counted = request.hub.queries.read(
        [&](const StoreReader& store) { view.nodes = store.last_signs_of_nodes(wall_now()).size(); });
    if (!counted) return http_error(unavailable, counted.error().message);
    return request.hub.queries.node_findings().map([&](NodeFindings findings) {
        view.findings = std::move(findings);
        return page_reply(nodes_page(request.visit, std::move(view)));
    });
}

}  // namespace sjoule
