#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "core/model/quantities.hpp"
#include "output/html/now_parts.hpp"
#include "output/html/page.hpp"
#include "output/html/portal_page.hpp"
#include "output/text/figures.hpp"
#include "output/text/load_text.hpp"
#include "output/text/policy_text.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_jobs = 50;

Html job_cell(const Visit& visit, const Text& job) { return job ? visit.link(*job, "/jobs/" + *job) : " "; }

Html job_statuses_table(const Visit& visit, const std::vector<JobPolicyStatus>& jobs) {
    HtmlRows rows;
    for (std::size_t i = 0; i < std::min(jobs.size(), most_jobs); ++i) {
        const JobPolicyStatus& row = jobs[i];
        rows.push_back({job_cell(visit, row.job), row.user.value_or(""), row.account.value_or(""),
                        row.gpus ? format_count(*row.gpus) : "", format_elapsed(row.elapsed_seconds),
                        format_watts(row.gpu_watts_now, {}), share_bar(row.gpu_utilization_now),
                        format_watts(row.gpu_mean_watts, {}), share_bar(row.gpu_utilization),
                        row.wasted_gpu_hours ? "~" + format_amount(row.wasted_gpu_hours) : "", row.rule.value_or(""),
                        row.standing ? element("span", row.mode == PolicyMode::enforce ? "state failed" : "state",
                                               format_standing(row))
                                     : ""});
    }
    if (rows.empty()) return element("p", "", "No running job holds a GPU or falls under a rule.");
    return list_table(
               "Running jobs",
               {text_column("Job"), text_column("User"), text_column("Project"), "GPUs", "Time", "Power now", "Use now",
                "Mean power", "Mean use", "GPU-hours wasted", text_column("Rule"), text_column("Standing")},
               rows) +
           note(
               "Power and use are per GPU. Now is the latest reading, and a mean is over the job's whole run so far.") +
           note(jobs.size() > most_jobs ? "More are running. sjoule policy status --format csv lists all." : "");
}

Html log_table(const Visit& visit, const PolicyLogPage& log) {
    HtmlRows rows;
    rows.reserve(log.records.size());
    for (const PolicyRecord& record : log.records) {
        const std::string under =
            record.mode ? fmt::format("{} ({})", record.rule.value_or(""), policy_mode_names.at(index_of(*record.mode)))
                        : "";
        rows.push_back({format_local_time(record.time, visit.zone),
                        std::string{policy_action_names.at(index_of(record.action))}, job_cell(visit, record.job),
                        record.user.value_or(" "), (record.by ? "by " + *record.by : under) + " ",
                        wrapped(format_record(record))});
    }
    if (rows.empty()) return element("p", "", "Nothing yet.");
    return list_table("Decisions",
                      {text_column("Time"), text_column("Action"), text_column("Job"), text_column("User"),
                       text_column("Rule"), text_column("Evidence")},
                      rows) +
           (log.next ? element("p", "pager", visit.link("Earlier", visit.path, {{"after", *log.next}})) : "");
}

}  // namespace

Html policy_reading(const Visit& visit, const PolicyStatus& status) {
    WallTime oldest = visit.now;
    for (const JobPolicyStatus& row : status.jobs | std::views::take(most_jobs))
        oldest = std::min(oldest, row.read_at.value_or(oldest));
    return reading_html(visit, oldest, overview_refresh, job_statuses_table(visit, status.jobs));
}

std::string policy_page(const Visit& visit, const PolicyStatus& status, const PolicyLogPage& log) {
    Html problems;
    for (const std::string& problem : status.problems) problems += element("li", "", problem);
    const std::string rules =
        status.rules.empty() ? "There are no rules." : fmt::format("Rules: {}", fmt::join(status.rules, ", "));
    return portal_page(visit, "The policy",
                       page_heading("The policy", rules) + (problems.empty() ? "" : element("ul", "advice", problems)) +
                           section("Running jobs, by GPU-hours wasted",
                                   refreshed_part(visit, visit.address("/now/policy"), policy_reading(visit, status))) +
                           section("Decisions", log_table(visit, log)));
}

}  // namespace sjoule
