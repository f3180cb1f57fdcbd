#include "api/client/history.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "api/client/hub_client.hpp"
#include "api/client/job_export.hpp"
#include "api/client/verdicts.hpp"
#include "api/http/history_routes.hpp"
#include "api/http/summary_page.hpp"
#include "api/json/json.hpp"
#include "api/json/workflow_json.hpp"
#include "core/model/hostlist.hpp"
#include "core/model/quantities.hpp"
#include "core/model/ranges.hpp"
#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"
#include "core/system/clock.hpp"
#include "core/system/identity.hpp"
#include "core/system/log.hpp"
#include "jobs/merge/carbon.hpp"
#include "output/text/advice_text.hpp"
#include "site/report/site_report.hpp"

namespace sjoule {
namespace {

// slurmdbd is slow, and everyone's.
constexpr std::chrono::days usual_reach_of_sacct{30};

SacctQuestion question_for(const DumpChoice& dump, const HistoryQuery& query) {
    const JobFilter& filter = query.filter;
    SacctQuestion question;
    question.cluster = dump.cluster;
    question.ids = filter.ids;
    question.since = filter.period.since;
    // sacct's own end is now, and leaves out a job of this very second.
    question.until = filter.period.until;
    if (question.since && !question.until) question.until = std::max(*question.since, wall_now()) + 1min;
    question.all_users = query.all_users || getuid() == 0;
    // Only everyone's jobs show who shared a node, and what the cluster did.
    if (query.all_users) return question;
    question.users = filter.users;
    question.accounts = filter.accounts;
    return question;
}

// A sentence, if sacct may have left out jobs that the totals seem to hold.
std::string whose_jobs(const SacctQuestion& question, const AccountedHistory& history) {
    const std::string login = login_of(getuid()).value_or("this user");
    if (getuid() == 0 || !question.ids.empty() || question.users == std::vector{login}) return {};
    if (!question.all_users && question.users.empty() && question.accounts.empty()) {
        return fmt::format("Only the jobs of {} are counted; --all-users or --account asks for more.", login);
    }
    const auto is_own = [&](const AccountedJob& job) { return job.user.view() == login; };
    if (!std::ranges::all_of(history.jobs, is_own)) return {};
    return fmt::format(
        "Slurm showed no jobs but those of {}. If it hides other users' jobs here, they are not counted.", login);
}

void warn_of_jobs_without_times(const AccountedHistory& history) {
    const auto count = std::ranges::count_if(
        history.jobs, [](const AccountedJob& job) { return !job.submit && !job.start && !job.end; });
    if (count == 0) return;
    log_line(
        fmt::format("{} of the jobs have no times, so no period holds them. Add Start and End to the dump.", count));
}

// "Only partition gpu and state FAILED."
std::string filters_in_words(const JobFilter& filter) {
    const auto names = to_vector(filter.states, [](const JobState& state) { return to_string(state); });
    std::vector<std::string> parts;
    for (const auto& [kind, list] :
         {std::pair{"user", &filter.users}, std::pair{"partition", &filter.partitions}, std::pair{"state", &names}}) {
        if (!list->empty()) parts.push_back(fmt::format("{} {}", kind, fmt::join(*list, " or ")));
    }
    for (const auto& [kind, text] :
         {std::pair{"name", filter.name}, {"tag", filter.tag}, {"a node of", compress_hostlist(filter.nodes)}}) {
        if (!text.empty()) parts.push_back(fmt::format("{} {}", kind, text));
    }
    for (const auto& [of, below, ratio] : filter.bounds) {
        parts.push_back(fmt::format("{} efficiency {} {:g}%", efficiency_names.at(index_of(of)),
                                    below ? "below" : "at least", ratio * 100));
    }
    return parts.empty() ? "" : fmt::format("Only jobs with {}.", fmt::join(parts, " and "));
}

// A job that the asker may add up but not see is not among the recounted, so it stays without carbon.
void take_carbon(Tally& tally, const Tally& recounted) {
    tally.intensity = recounted.intensity;
    tally.kwh_by_forecast = recounted.kwh_by_forecast;
    tally.saved_grams = {};
}

std::map<std::pair<Text, Text>, Tally> tallies_by_name(const UsageReport& report) {
    std::map<std::pair<Text, Text>, Tally> tallies;
    for (const UsageGroup& group : report.groups) tallies[{group.name, group.second_name}] = group.tally;
    return tallies;
}

Text only_user_of(const AccountedHistory& history) {
    const auto& jobs = history.jobs;
    const auto is_of_first = [&](const AccountedJob& job) { return job.user == jobs.front().user; };
    return !jobs.empty() && std::ranges::all_of(jobs, is_of_first) ? known_text(jobs.front().user.view()) : Text{};
}

}  // namespace

Result<History> History::open(const DumpChoice& dump, HistoryQuery query, Detail detail, const Settings& settings) {
    const bool from_file = !dump.file.empty();
    if (!from_file && !settings.hub.address.host.empty()) {
        return chosen_grid(dump.source, settings).map([&](std::optional<GridIntensity> grid) {
            History history{settings, std::move(query)};
            history.grid_ = std::move(grid);
            return history;
        });
    }

    Period& period = query.filter.period;
    if (!from_file && !period.since && query.filter.ids.empty()) {
        period.since =
            period.until.value_or(std::chrono::floor<std::chrono::seconds>(wall_now())) - usual_reach_of_sacct;
    }
    const SacctQuestion question = question_for(dump, query);
    DumpOptions options;
    options.keep_names = detail != Detail::totals || query.filter.uses_labels() || query.by.has(Grouping::name) ||
                         query.by.has(Grouping::tag);
    options.most_steps_kept = detail >= Detail::csv_rows ? most_listed_steps : 0;
    auto accounting = load_accounting(dump, question, options, settings);
    if (!accounting) return fail(accounting.error());
    if (from_file && (period.since || period.until)) warn_of_jobs_without_times(*accounting);

    auto grid = grid_for_dump(dump.source, *accounting, settings.carbon);
    if (!grid) return fail(grid.error());

    History history{settings, std::move(query)};
    const auto& jobs = accounting->jobs;
    history.has_other_projects_ = std::ranges::any_of(jobs, [&](const AccountedJob& job) {
        return job.account != jobs.front().account && (from_file || job.user != jobs.front().user);
    });
    if (!from_file) history.read_since_ = question.since;
    history.what_accounting_lacks_ =
        "Slurm's accounting has a tag only if --energy-tag was on the command line; SJOULE_TAG needs a hub.";
    if (from_file)
        history.what_accounting_lacks_ +=
            " Make a dump with sacct -P, and give it the columns JobName, WorkDir and SubmitLine.";
    const std::string& tag = history.query_.filter.tag;
    if (!tag.empty() && std::ranges::none_of(jobs, [&](const AccountedJob& job) { return job.tag.view() == tag; }))
        log_line(history.what_accounting_lacks_);
    history.only_user_ = only_user_of(*accounting);
    if (!from_file) history.whose_ = whose_jobs(question, *accounting);
    history.skipped_rows_ = accounting->skipped_rows;
    if (const std::int64_t rows = accounting->skipped_rows; rows > 0) {
        add_sentence(history.whose_,
                     fmt::format("The totals are lower bounds, because {} could not be read.", counted(rows, "row")));
    }
    Partitions partitions = detail >= Detail::csv_rows ? partitions_shown_by(*accounting) : Partitions{};
    history.local_ = std::make_unique<DumpSource>(std::move(*accounting), settings, std::move(partitions),
                                                  std::move(*grid), detail == Detail::csv_rows);
    return history;
}

Result<std::string> History::ask(std::string_view route, const HistoryQuery& query) const {
    return fetch_json(*settings_, history_route(route, query), 20 * usual_timeout);
}

Progress History::waiting() const { return Progress{local_ ? "going through the jobs" : "waiting for the hub"}; }

Result<JobList> History::list() const {
    auto list = [&] {
        const Progress progress = waiting();
        return local_ ? list_jobs(*local_, query_, Viewer::root())
                      : ask(job_list_route, query_).and_then(parse_job_list_json);
    }();
    if (!list || !grid_) return list;
    JobListing listing{query_.order, query_.most_jobs, query_.fold_arrays};
    return each_summary([&](const JobSummary& job) { listing.add(job); }).map([&] {
        JobList recounted = std::move(listing).finish();
        recounted.set_site(list->site());
        return recounted;
    });
}

Result<> History::each_job(void (*write)(TextBuffer&, const Job&), const TakeText& take) const {
    const auto write_priced = [&](TextBuffer& text, std::vector<Job> jobs) {
        for (Job& job : jobs) {
            if (grid_) recount_carbon(job, *grid_, settings_->site);
            set_price(job, query_.price_per_kwh, *settings_);
            write(text, job);
        }
    };
    if (local_) {
        const auto handles = with_progress("sorting the jobs", [&] { return local_->handles_for(query_); });
        Progress progress{"going through the jobs", std::ssize(handles)};
        const auto write_item = [&](TextBuffer& text, std::size_t item) {
            write_priced(text, jobs_at(*local_, handles[item], query_.filter));
            // Threads that all store to one place at every job would slow each other.
            if (item % 1024 == 0) progress.set_done(static_cast<std::int64_t>(item));
        };
        return write_in_order(handles.size(), usable_threads(), write_item, take);
    }
    Progress progress{"reading from the hub", 0, "jobs"};
    std::int64_t done = 0;
    TextBuffer text;
    const auto ask_for = [this](const HistoryQuery& query) { return ask(job_pages_route, query); };
    return each_page_of_jobs(query_, ask_for, [&](std::vector<Job> jobs) {
        progress.set_done(done += std::ssize(jobs));
        text.clear();
        write_priced(text, std::move(jobs));
        return take(text.view());
    });
}

Result<> History::each_summary(const VisitSummary& visit) const {
    if (local_) {
        const Progress progress = waiting();
        local_->scan(query_.filter, nullptr, [&](const JobSummary& job) {
            if (query_.filter.matches(job)) visit(job);
        });
        return {};
    }
    const Progress progress = waiting();
    HistoryQuery query = query_;
    query.most_jobs = 0;
    query.order = JobOrder::time;
    const VisitSummary visit_recounted = [&](JobSummary job) {
        set_even_intensity(job, grid_->series);
        visit(job);
    };
    do {
        const auto page = ask(summaries_route, query);
        if (!page) return fail(page.error());
        // A refusal comes as JSON.
        if (page->starts_with('{')) return parse_table_json(*page).map([](const Table&) {});
        const auto next = read_summary_page(*page, grid_ ? visit_recounted : visit);
        if (!next) return fail(next.error());
        query.after = *next;
    } while (!query.after.empty());
    return {};
}

Result<UsageReport> History::recounted_usage(Groupings by) const {
    UsageTotals totals{by, query_.filter.period, query_.zone, {}, grid_->series};
    totals.keep_only_nodes(query_.filter.nodes);
    return each_summary([&](const JobSummary& job) { totals.add(job); }).map([&] {
        return std::move(totals).finish();
    });
}

Result<UsageReport> History::usage() const {
    auto report = [&] {
        const Progress progress = waiting();
        return local_ ? total_usage(*local_, query_, Viewer::root())
                      : ask(usage_route, query_).and_then(parse_usage_json);
    }();
    if (report) add_sentence(report->selection, whose_);
    if (!report || !grid_) return report;
    return recounted_usage(query_.by).map([&](const UsageReport& recounted) {
        take_carbon(report->total, recounted.total);
        auto tallies = tallies_by_name(recounted);
        for (UsageGroup& group : report->groups) take_carbon(group.tally, tallies[{group.name, group.second_name}]);
        report->intensity_source = grid_->source;
        return std::move(*report);
    });
}

Result<ProjectReports> History::projects() const {
    std::map<std::pair<Text, Text>, Tally> recounted;
    if (grid_) {
        auto usage = recounted_usage(Grouping::account);
        if (!usage) return fail(usage.error());
        recounted = tallies_by_name(*usage);
    }
    const Progress progress = waiting();
    HistoryQuery query = query_;
    query.all_users = !local_ || has_other_projects_;
    auto reports = local_ ? report_on_projects(*local_, query, Viewer::root())
                          : ask(projects_route, query).and_then(parse_project_reports_json);
    if (!reports) return reports;
    reports->made = wall_now();
    for (ProjectReport& project : reports->projects) {
        if (only_user_) project.only_jobs_of = only_user_;
        if (grid_) take_carbon(project.total, recounted[{known_text(project.account), {}}]);
    }
    add_sentence(reports->selection, whose_);
    add_sentence(reports->selection, filters_in_words(query.filter));
    if (local_ && query.all_users) {
        add_sentence(reports->selection, "The cluster's figures are those of all jobs in the accounting records read.");
    }
    return reports;
}

SiteReport History::site(SiteQuestion question) const {
    Progress progress{"planning the savings", 100};
    question.period = query_.filter.period;
    question.read_since = read_since_;
    question.lacks_jobs = !whose_.empty() || only_user_;
    question.on_progress = [&](double share) { progress.set_done(std::llround(100 * share)); };
    SiteReport report = report_on_site(*local_, {}, question);
    if (!whose_.empty()) report.notes.insert(report.notes.begin(), whose_);
    if (only_user_ && whose_.empty()) {
        report.notes.insert(
            report.notes.begin(),
            fmt::format("The records have only jobs of {}. For everyone's, run sacct with --allusers.", *only_user_));
    }
    return report;
}

Result<RunList> History::runs() const {
    auto list = [&] {
        const Progress progress = waiting();
        return local_ ? list_runs(*local_, query_, Viewer::root())
                      : ask(workflows_route, query_).and_then(parse_run_list_json);
    }();
    if (list && list->rows.empty() && local_) log_line(what_accounting_lacks_);
    if (!list || !grid_) return list;
    list->intensity_source = grid_->source;
    for (auto& [found, sums] : list->rows) {
        History of_owner{*settings_, query_};
        of_owner.grid_ = grid_;
        if (found.user) of_owner.query_.filter.users = {*found.user};
        const auto report = of_owner.run(found.basis == RunBasis::tag ? "tag:" + found.id : found.id, false);
        if (!report) return fail(report.error());
        take_carbon(sums.tally, report->sums.tally);
    }
    return list;
}

Result<WorkflowReport> History::run(const std::string& id, bool may_be_job) const {
    HistoryQuery query = query_;
    query.filter.ids.clear();
    query.run = id;
    query.run_may_be_job = may_be_job;
    query.with_spans = grid_.has_value();
    const auto ask_once = [&] {
        const Progress progress = waiting();
        return local_ ? describe_run(*local_, query, Viewer::root())
                      : ask(workflow_route, query).and_then(parse_workflow_json);
    };
    auto report = ask_until_settled(ask_once, [](const WorkflowReport& answer) { return answer.sums; });
    if (!report) {
        add_sentence(report.error().message, what_accounting_lacks_);
        if (read_since_)
            report.error().message +=
                " Only jobs since " + format_timestamp(*read_since_).substr(0, 10) + " were read; --since reads more.";
        return report;
    }
    if (grid_) recount_carbon(*report, *grid_);
    const bool may_be_cut =
        read_since_ && (report->run.basis == RunBasis::tag || report->sums.start < *read_since_ + 24h);
    if (may_be_cut) {
        report->notes.push_back(
            fmt::format("Only jobs since {} were read from Slurm. If there are earlier ones, give --since.",
                        format_timestamp(*read_since_).substr(0, 10)));
    }
    if (skipped_rows_ > 0) {
        report->sums.tally.short_jobs += skipped_rows_;
        report->notes.push_back(
            fmt::format("The totals are lower bounds, because {} could not be read.", counted(skipped_rows_, "row")));
    }
    return report;
}

Result<Table> History::habits() const {
    const Progress progress = waiting();
    if (local_) return habits_table(find_habits(*local_, query_, Viewer::root()));
    return fetch_table(*settings_, history_route(habits_route, query_), habits_table({}), 20 * usual_timeout);
}

}  // namespace sjoule
