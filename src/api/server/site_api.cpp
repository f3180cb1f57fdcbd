#include <algorithm>

#include "api/http/site_route.hpp"
#include "api/json/site_json.hpp"
#include "api/server/handlers.hpp"
#include "api/server/portal.hpp"
#include "carbon/sources/intensity_file.hpp"
#include "core/model/ranges.hpp"
#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "jobs/merge/carbon.hpp"
#include "output/html/portal_page.hpp"
#include "output/html/site_html.hpp"

namespace sjoule {
namespace {

// The hub's jobs, with their carbon by one intensity.
class ConstantGridSource final : public JobSource {
public:
    ConstantGridSource(const JobSource& jobs, GridIntensity grid)
        : JobSource{jobs.site()}, jobs_{jobs}, grid_{std::move(grid)} {}

    void scan(const JobFilter& filter, const Viewer* owner, const VisitSummary& visit) const override {
        jobs_.scan(filter, owner, [&](JobSummary job) {
            set_even_intensity(job, grid_.series);
            visit(job);
        });
    }
    [[nodiscard]] std::vector<Job> whole_jobs(JobHandle handle) const override { return jobs_.whole_jobs(handle); }
    [[nodiscard]] IntensitySeries intensities() const override { return grid_.series; }
    [[nodiscard]] std::string intensity_source() const override { return grid_.source; }
    [[nodiscard]] std::string usual_cluster() const override { return jobs_.usual_cluster(); }

private:
    const JobSource& jobs_;
    GridIntensity grid_;
};

// The most costly come first.
std::vector<SickNode> sick_nodes_in(NodeFindings findings) {
    std::ranges::stable_sort(findings, std::greater{}, &NodeFinding::watts);
    return to_vector(findings, [](const NodeFinding& finding) {
        std::string text = finding.text;
        add_sentence(text, describe_cost(finding));
        return SickNode{{}, finding.node, std::string{name_of(finding.id)}, text, finding.watts};
    });
}

HttpResult<SiteReport> site_report_for(const RequestContext& request, const SiteQuery& query) {
    QueryService& queries = request.hub.queries;
    std::optional<GridIntensity> grid;
    if (query.intensity) {
        CarbonSettings constant;
        constant.provider = "constant";
        constant.intensity = query.intensity;
        auto made = local_grid(constant);
        if (!made) return http_error(bad_request, made.error().message);
        grid = std::move(*made);
    }
    const bool has_rules = request.hub.policy.status()
                               .map([](const PolicyStatus& status) { return !status.rules.empty(); })
                               .value_or(false);
    SiteReport report;
    const auto read = [&](const JobSource& source, const StoreReader& store) {
        SiteQuestion question{query.period, query.zone, wall_now(), query.price_per_kwh, query.pue, query.nodes};
        question.with_details = request.viewer.admin || request.viewer.reader;
        question.has_policy_rules = has_rules;
        const SiteLedger ledger = store.site_ledger(queries.settled_until(), question.now);
        report = grid ? report_on_site(ConstantGridSource{source, *grid}, ledger, question)
                      : report_on_site(source, ledger, question);
    };
    return queries.scan(read)
        .and_then([&] { return request.viewer.admin ? queries.node_findings() : NodeFindings{}; })
        .map([&](NodeFindings findings) {
            for (Lever& lever : report.savings) {
                if (!request.viewer.admin && !lever.command.empty())
                    add_sentence(lever.text, "An admin must run the next command, because it reads everyone's jobs.");
            }
            report.sick_nodes = sick_nodes_in(std::move(findings));
            return std::move(report);
        });
}

}  // namespace

HttpResult<HttpReply> get_site(const RequestContext& request) {
    const auto query = parse_site_query(request.http.query);
    if (!query) return http_error(bad_request, query.error().message);
    return site_report_for(request, *query).map([](const SiteReport& report) { return as_json(report); });
}

HttpResult<HttpReply> view_site(const RequestContext& request) {
    const Visit& visit = request.visit;
    auto query = query_in(visit, {}, {"print"});
    if (visit.argument("print", "1") != "1")
        query = http_error(bad_request, "the argument print must be 1, or be left out.");
    if (!query) return form_reply(visit, "Site", filter_form(visit, period_field(visit)), query.error());
    return site_report_for(request, {query->filter.period, visit.zone}).map([&](const SiteReport& report) {
        return page_reply(visit.arguments.contains("print") ? render_site_html(report, visit.zone)
                                                            : site_page(visit, report));
    });
}

}  // namespace sjoule
