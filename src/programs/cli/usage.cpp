#include <fmt/format.h>
#include <sys/stat.h>

#include "api/client/history.hpp"
#include "api/client/hub_client.hpp"
#include "api/http/history_routes.hpp"
#include "api/json/json.hpp"
#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "output/delivery/project_files.hpp"
#include "output/html/project_html.hpp"
#include "output/text/budget_text.hpp"
#include "output/text/history_text.hpp"
#include "output/text/methods.hpp"
#include "output/text/trial_text.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/options.hpp"

namespace sjoule {
namespace {

struct UsageCall {
    OutputChoice output;
    Selection selection;
    std::string by = "account";
    std::optional<double> price_per_kwh;
    bool trial = false;
};

bool is_folder(const std::string& path) {
    struct stat status{};
    return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

Result<> write_projects(const UsageCall& call, HistoryQuery query, const Settings& settings) {
    query.all_users = true;
    const std::string& file = call.output.file;
    const bool one_each = file.ends_with('/') || is_folder(file);
    if (auto made = one_each ? make_folders(file, 0777) : Result<>{}; !made) return made;
    const auto output = Output::open(one_each ? OutputChoice{} : call.output);
    if (!output) return fail(output.error());
    return History::open(call.selection.dump, query, Detail::names, settings)
        .and_then(&History::projects)
        .and_then([&](const ProjectReports& reports) {
            return one_each ? write_each_project(reports, file) : output->write_text(render_project_html(reports));
        });
}

// From the hub's last count, so that it costs no second pass over the jobs. The totals stand without it.
std::string budget_lines(const UsageCall& call, const UsageReport& report, const Settings& settings, TextStyle style) {
    if (!call.selection.dump.file.empty() || settings.hub.address.host.empty()) return "";
    auto budgets = fetch_json(settings, {std::string{latest_budgets_route}, {}}, usual_timeout)
                       .and_then(parse_budgets_json)
                       .value_or(std::vector<BudgetStatus>{});
    std::erase_if(budgets, [&](const BudgetStatus& budget) {
        const bool has_row = report.grouping == Grouping::account &&
                             std::ranges::count(report.groups, Text{budget.account}, &UsageGroup::name) > 0;
        return !has_row && std::ranges::count(call.selection.accounts, budget.account) == 0;
    });
    return render_budget_lines(budgets, style);
}

int run_trial(const UsageCall& call, HistoryQuery query, const Settings& settings) {
    const std::string& format = call.output.format;
    if (format == "html" || format == "methods")
        return report_failure({"--trial has the formats text, json and csv."}, exit_wrong_call);
    if (query.by != Groupings{Grouping::account})
        return report_failure({"--trial gives one result for all jobs. Leave out --by."}, exit_wrong_call);
    if (!query.filter.states.empty() || !query.filter.bounds.empty()) {
        return report_failure({"--trial cannot choose jobs by state or efficiency, because slowing can change both. "
                               "Leave out that filter."},
                              exit_wrong_call);
    }
    // With --all-users, anyone may read the cluster's totals by this key.
    query.by = Grouping::cluster;
    query.with_trial = true;
    const auto output = Output::open(call.output);
    if (!output) return report_failure(output.error());
    const auto report = History::open(call.selection.dump, query, Detail::totals, settings).and_then(&History::usage);
    if (!report) return report_failure(report.error());
    if (format == "text") return exit_status(output->write_text(render_trial(*report, output->style())));
    if (!report->selection.empty()) log_line(report->selection);
    return exit_status(output->write(trial_table(report->trial.value_or(TrialReport{}))));
}

int run_usage(const UsageCall& call, const Settings& settings) {
    auto query = query_of(call.selection);
    if (!query) return report_failure(query.error(), exit_wrong_call);
    const auto by = parse_groupings(call.by);
    if (!by) return report_failure({"--by: " + by.error().message}, exit_wrong_call);
    query->by = *by;
    query->price_per_kwh = call.price_per_kwh;
    if (call.trial) return run_trial(call, *query, settings);
    if (call.output.format == "html") {
        if (query->by == Groupings{Grouping::account}) return exit_status(write_projects(call, *query, settings));
        return report_failure({"--format html gives a report for each account. Leave out --by."}, exit_wrong_call);
    }
    query->with_hardware = call.output.format == "methods";
    const auto output = Output::open(call.output);
    if (!output) return report_failure(output.error());
    const auto report = History::open(call.selection.dump, *query, Detail::totals, settings).and_then(&History::usage);
    if (!report) return report_failure(report.error());
    if (call.output.format == "text") {
        const TextStyle style = output->style();
        return exit_status(
            output->write_text(render_usage(*report, style) + budget_lines(call, *report, settings, style)));
    }
    // Part of a project's jobs must not pass for all of them.
    if (!report->selection.empty()) log_line(report->selection);
    if (query->with_hardware && report->total.jobs_that_ran == 0)
        return report_failure({"no job ran that matches. Try a longer period or fewer filters."});
    if (query->with_hardware) return exit_status(output->write_text(render_methods(*report, SJOULE_VERSION)));
    return exit_status(output->write(usage_table(*report)));
}

}  // namespace

Action usage_command(CommandLine line) {
    const auto call = std::make_shared<UsageCall>();
    line.option("JOB", "", &call->selection.jobs, "Only these. An array's number means all its tasks")
        .split_at_commas();
    // The shells' completions take the keys from --help.
    line.option("--by", fmt::format("{}", fmt::join(grouping_names, "|")), &call->by,
                "account by default. Give two keys with a comma, as in account,month");
    add_output_options(line, call->output, {"text", "json", "csv", "html", "methods"},
                       "text by default; html is a report on each account, and methods a paragraph to cite",
                       "Write to this file, or with html to a file for each account in this folder");
    add_selection(line, call->selection, "All, or with no hub 30d, by default");
    add_price(line, call->price_per_kwh);
    line.flag("--trial", call->trial, "Show what slowing saved in the site's randomised trial");
    line.footer("Example: sjoule usage --account chem --since 2026-01 --format html -o chem.html");
    return action_of(line, call, run_usage, &call->selection.dump);
}

}  // namespace sjoule
