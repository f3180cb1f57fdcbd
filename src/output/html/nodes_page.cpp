#include "output/html/nodes_page.hpp"

#include <fmt/core.h>

#include <set>

#include "output/html/page.hpp"
#include "output/text/figures.hpp"

namespace sjoule {
namespace {

constexpr std::size_t findings_on_a_page = 100;

Html sick_node_tiles(const NodesView& view) {
    std::set<std::string_view> sick;
    Real watts;
    Real joules;
    std::int64_t priced = 0;
    for (const NodeFinding& finding : view.findings) {
        sick.insert(finding.node);
        add_known(watts, finding.watts);
        add_known(joules, finding.joules);
        priced += finding.joules ? 1 : 0;
    }
    std::vector<Tile> tiles{
        {"Sick nodes", format_count(std::ssize(sick)), "of " + counted(static_cast<std::int64_t>(view.nodes), "node")}};
    const std::string basis = fmt::format("known for {} of {}", priced, counted(std::ssize(view.findings), "finding"));
    if (watts) tiles.push_back({"Excess power", power_unit(*watts)(*watts), "when each was last seen"});
    if (joules) tiles.push_back({"Excess energy so far", format_energy(joules), basis});
    return tiles_html(tiles);
}

// A list and not a table, since its sentences must wrap on a phone.
Html finding_item(const Visit& visit, const NodeFinding& finding) {
    const std::string cost = describe_cost(finding);
    return format_html("<li><b>{}</b> <code>{}</code> since {}<br>{} {}</li>\n", finding.node, name_of(finding.id),
                       format_local_time(finding.since, visit.zone), finding.text,
                       cost.empty() ? "Its cost in energy is unknown." : cost);
}

Html remedies_list(const NodeFindings& findings) {
    Html items;
    for (const NodeFinding& count : count_by_fault(findings))
        items +=
            format_html("<li><code>{}</code> {}<br>{}</li>\n", name_of(count.id), count.text, remedy_for(count.id));
    return items.empty() ? Html{} : element("ul", "advice", items);
}

}  // namespace

std::string nodes_page(const Visit& visit, NodesView view) {
    std::ranges::stable_sort(view.findings, std::greater{},
                             [](const NodeFinding& finding) { return finding.watts.value_or(0); });
    const std::size_t end = std::min(view.findings.size(), view.page * findings_on_a_page);
    Html items;
    for (std::size_t i = (view.page - 1) * findings_on_a_page; i < end; ++i)
        items += finding_item(visit, view.findings[i]);
    const Html list = view.findings.empty()
                          ? element("p", "", "No node has a finding.")
                          : element("ul", "advice", items) + pager(visit, view.page, end < view.findings.size());
    const std::string subtitle = fmt::format(
        "Faults that have lasted for {}. sjoule only reports them, and drains no node.", format_span(view.window));
    return portal_page(visit, "Nodes",
                       page_heading("Nodes", subtitle) + sick_node_tiles(view) +
                           section("Findings, by excess power", list) +
                           section("What to do", remedies_list(view.findings)));
}

}  // namespace sjoule
