#pragma once

#include <functional>
#include <map>

#include "jobs/advice/habits.hpp"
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
    WallTime now;       // When the request came.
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
    // For a link that keeps the page's period, if the address has a valid one, and those arguments.
    [[nodiscard]] Arguments kept(std::initializer_list<const char*> names = {}) const;
};

// How far back a page looks. Without the arguments `period`, `since` and `until`, it is the usual one.
constexpr std::string_view usual_period = "30d";
// `since` and `until` are as on the command line, and either takes the place of `period`.
Result<Period> period_in(const Visit& visit, std::string_view usual = usual_period);
constexpr std::size_t jobs_on_a_page = 50;

std::string portal_page(const Visit& visit, std::string_view title, const Html& body, bool has_charts = false);
std::string message_page(const Visit& visit, std::string_view title, std::string_view message);

// The controls of a form that reloads the page with other arguments.
using Choices = std::vector<std::pair<std::string_view, std::string_view>>;
Html choice_field(const Visit& visit, std::string_view label, const std::string& name, const Choices& choices,
                  std::string_view usual = {});
Html text_field(const Visit& visit, std::string_view label, const std::string& name, std::string_view usual = {});
// Links to the common periods, and fields for any two dates.
Html period_field(const Visit& visit, std::string_view usual = usual_period);
// Empty for one who sees only her own jobs.
Html user_field(const Visit& visit);
// Fields for those of these filters that the address has, so that none is at work unseen.
Html fields_if_given(const Visit& visit, std::initializer_list<const char*> names);
Html filter_form(const Visit& visit, const Html& fields);
// The page for an address with a wrong argument: what is wrong, and the form with which to correct it.
std::string form_page(const Visit& visit, std::string_view title, const Html& form, std::string_view problem);

// The forms of the pages below.
Html jobs_form(const Visit& visit);
Html array_form(const Visit& visit);
Html advice_form(const Visit& visit);
Html workflows_form(const Visit& visit);
Html workflow_form(const Visit& visit);

// A link to a job, or to that attempt of it. An array's id leads to its page, with this page's filters.
Html job_link(const Visit& visit, const std::string& id, Count attempt = {});
// A sentence with a link to each of those that is not the job itself.
Html other_attempts(const Visit& visit, const JobRecord& job, const std::vector<JobRow>& attempts);
// "3 failed" for each state, with the failures first. `wrap` may make each a link.
Html task_states_html(std::vector<StateCount> states, const std::function<Html(const Html&, const StateCount&)>& wrap);
// One page of a list that holds it and all the pages before it, with its key and its pager.
Html paged_jobs(const Visit& visit, std::string_view name, const JobList& list, std::size_t page, bool with_users);
Html job_rows_table(const Visit& visit, std::string_view name, const std::vector<JobRow>& rows, bool with_users);
Html totals_tiles(const Tally& total, const SiteSettings& site);

struct JobsView {
    JobList list;  // The jobs of this page and all before it.
    std::size_t page = 1;
    Tally total;
    PageOfLoads running;
    SiteSettings site{};
    bool by_id = false;  // The search found ids, so the period does not apply.
};

struct ArrayView {
    ArraySummary whole;
    JobList tasks;  // Those that the filters leave, on this page and all before it.
    std::size_t page = 1;
    SiteSettings site{};
};

struct ClusterNow {
    std::vector<NodeLedger> lately;
    std::chrono::seconds span{};  // How far back `lately` reaches.
    Tally running;
    std::vector<JobRow> wasting;
    std::map<std::string, JobLoad> loads;  // Of those, by their rows' ids.
    std::int64_t sick_nodes = 0;
};

struct ClusterView {
    Timeline day;
    ClusterNow now;
    std::vector<NodeLedger> ledgers;  // Of the day.
    JobList wasting_today;
    std::size_t page = 1;
};

std::string jobs_page(const Visit& visit, const JobsView& view);
std::string job_page(const Visit& visit, const JobGraph& graph, const JobLoad* load,
                     const std::vector<JobRow>& attempts = {});
std::string array_page(const Visit& visit, const ArrayView& view);
std::string advice_page(const Visit& visit, const std::vector<Habit>& habits, std::size_t page);
std::string projects_page(const Visit& visit, const UsageReport& usage);
std::string project_page(const Visit& visit, const ProjectReports& reports);
std::string site_page(const Visit& visit, const SiteReport& report);
std::string workflows_page(const Visit& visit, RunList list);
std::string workflow_page(const Visit& visit, const WorkflowReport& report);
std::string cluster_page(const Visit& visit, const ClusterView& view);
std::string policy_page(const Visit& visit, const PolicyStatus& status, const PolicyLogPage& log);

Html pager(const Visit& visit, std::size_t page, bool has_more);
// In place of a page after the last, in a list of that many rows.
Html past_the_end(const Visit& visit, std::size_t rows);

}  // namespace sjoule
