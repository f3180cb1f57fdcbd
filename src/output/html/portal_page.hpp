#pragma once

#include <map>

#include "jobs/timeline/load.hpp"
#include "jobs/totals/listing.hpp"
#include "jobs/totals/project_report.hpp"
#include "jobs/totals/usage.hpp"
#include "jobs/workflows/workflow_report.hpp"
#include "output/text/html.hpp"
#include "policy/decision/reports.hpp"

// The portal's pages, each made from figures that its viewer may see.
namespace sjoule {

struct SiteReport;

using Arguments = std::map<std::string, std::string>;

// Who is looking, and where.
struct Visit {
    std::string base;  // Before every path: empty, or "/sjoule" behind a proxy.
    std::string place;
    TimeZone zone;
    std::string login;  // Empty before sign-in.
    bool admin = false;
    bool sees_others = false;
    bool can_sign_out = false;
    std::string path;
    Arguments arguments;

    // Both leave out empty arguments.
    [[nodiscard]] std::string address(const std::string& to, Arguments with = {}) const;
    [[nodiscard]] Html link(const Html& label, const std::string& to, Arguments with = {}) const;
    [[nodiscard]] std::string argument(const std::string& name, std::string_view otherwise = {}) const;
};

// How far back a page looks. Without the argument `period`, it is the usual one.
constexpr std::string_view usual_period = "30d";
constexpr std::size_t jobs_on_a_page = 50;

std::string portal_page(const Visit& visit, std::string_view title, const Html& body, bool has_charts = false);
std::string message_page(const Visit& visit, std::string_view title, std::string_view message);

// The controls of a form that reloads the page with other arguments.
using Choices = std::vector<std::pair<std::string_view, std::string_view>>;
Html choice_field(const Visit& visit, std::string_view label, const std::string& name, const Choices& choices,
                  std::string_view usual = {});
Html text_field(const Visit& visit, std::string_view label, const std::string& name, std::string_view usual = {});
Html period_field(const Visit& visit);
Html filter_form(const Visit& visit, const Html& fields);

Html job_rows_table(const Visit& visit, std::string_view name, const std::vector<JobRow>& rows, bool with_users);
Html totals_tiles(const Tally& total, const SiteSettings& site);

struct JobsView {
    JobList list;  // The jobs of this page and all before it.
    std::size_t page = 1;
    Tally total;
    PageOfLoads running;
    SiteSettings site{};
};

struct ClusterView {
    Timeline day;
    std::vector<NodeLedger> lately;
    std::vector<NodeLedger> ledgers;  // Of the day.
    Tally running;
    JobList wasting_now;
    JobList wasting_today;
    std::size_t page = 1;
};

std::string jobs_page(const Visit& visit, const JobsView& view);
std::string job_page(const Visit& visit, const JobGraph& graph, const JobLoad* load);
std::string projects_page(const Visit& visit, const UsageReport& usage);
std::string project_page(const Visit& visit, const ProjectReports& reports);
std::string site_page(const Visit& visit, const SiteReport& report);
std::string workflows_page(const Visit& visit, RunList list);
std::string workflow_page(const Visit& visit, const WorkflowReport& report);
std::string cluster_page(const Visit& visit, const ClusterView& view);
std::string policy_page(const Visit& visit, const PolicyStatus& status, const PolicyLogPage& log);

Html pager(const Visit& visit, std::size_t page, bool has_more);

}  // namespace sjoule
