#include "api/json/site_json.hpp"

#include "api/json/json_tree.hpp"

namespace sjoule {
namespace {

constexpr int site_schema = 1;

// What follows from the other fields is written, and is not read back.
template <class T>
constexpr bool is_being_written = std::is_const_v<std::remove_reference_t<T>>;

constexpr auto publish_bound = [](bool is_lower_bound) { return is_lower_bound ? Text{"lower"} : Text{}; };

}  // namespace

// NOLINTBEGIN(misc-use-internal-linkage): templates find these by argument-dependent lookup.
void visit_fields(Is<KnownKwh> auto& energy, auto&& field) {
    SJOULE_FIELDS(energy, is_known, measured_kwh, accounting_kwh, estimated_kwh);
    if constexpr (is_being_written<decltype(energy)>) field("measured_share", energy.measured_share());
}

void visit_fields(Is<SiteFigures> auto& figures, auto&& field) {
    constexpr bool is_written = is_being_written<decltype(figures)>;
    if constexpr (is_written) {
        field("jobs_kwh", figures.jobs.kwh());
        field("idle_kwh", figures.idle.kwh());
        field("system_kwh", figures.system.kwh());
    }
    SJOULE_FIELDS(figures, facility_kwh, cost, cost_without_cooling, carbon_grams);
    if constexpr (is_written) {
        field("energy_bound", publish_bound(figures.is_lower_bound()));
        field("measured_share", figures.computers().measured_share());
        field("coverage", figures.coverage());
        field("cost_coverage", figures.cost_coverage());
        field("carbon_coverage", figures.carbon_coverage());
    }
    field("jobs_energy", figures.jobs);
    field("idle_energy", figures.idle);
    field("system_energy", figures.system);
    SJOULE_FIELDS(figures, components_kwh, priced_kwh, kwh_with_carbon, read_node_hours, expected_node_hours,
                  off_node_hours, lacks_energy, lacks_time);
}

void visit_fields(Is<SitePeriod> auto& period, auto&& field) {
    SJOULE_FIELDS(period, since, until, recorded_share);
    visit_fields(period.figures, field);
}

void visit_fields(Is<SiteMonth> auto& month, auto&& field) {
    SJOULE_FIELDS(month, month);
    visit_fields(month.figures, field);
}

void visit_fields(Is<SiteCluster> auto& cluster, auto&& field) {
    SJOULE_FIELDS(cluster, cluster, pue, currency);
    visit_fields(cluster.figures, field);
}

void visit_fields(Is<SiteProject> auto& project, auto&& field) {
    SJOULE_FIELDS(project, account, jobs, core_hours, gpu_hours, kwh, cost, carbon_grams, wasted_kwh, is_estimate,
                  is_lower_bound, lacks_prices, lacks_carbon);
}

void visit_fields(Is<Lever> auto& lever, auto&& field) {
    SJOULE_FIELDS(lever, id, title, kwh, low_kwh, high_kwh, cost, carbon_grams, freed_core_hours, freed_gpu_hours, text,
                  assumptions, command);
    SJOULE_FIELDS(lever, kwh_with_nodes_up, low_carbon_grams, high_carbon_grams);
}

void visit_fields(Is<SickNode> auto& node, auto&& field) { SJOULE_FIELDS(node, cluster, node, id, text, watts); }

void visit_fields(Is<SiteReport> auto& report, auto&& field) {
    SJOULE_FIELDS(report, name, made, currency, intensity_source);
    visit_fields(report.period, field);
    SJOULE_FIELDS(report, year_before, months, clusters, projects, savings, sick_nodes, notes);
}
// NOLINTEND(misc-use-internal-linkage)

std::string render_json(const SiteReport& report) {
    json::Json tree{{"schema", site_schema}};
    tree.update(json::to_tree(report));
    return json::dump(tree, 2) + "\n";
}

Result<SiteReport> parse_site_json(std::string_view text) {
    return json::parse<SiteReport>(text, [](const json::Json& tree) -> Result<SiteReport> {
        if (tree.at("schema") != site_schema) return fail(json::from_later_release);
        SiteReport report;
        json::from_tree(tree, report);
        if (report.clusters.empty()) return fail(json::inconsistent);
        return report;
    });
}

}  // namespace sjoule
