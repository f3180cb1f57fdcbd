#include "jobs/merge/workflow_answers.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/model/ranges.hpp"
#include "core/model/text.hpp"
#include "jobs/workflows/run_totals.hpp"

namespace sjoule {
namespace {

constexpr std::string_view tag_prefix = "tag:";

JobFilter at_any_time(JobFilter filter) {
    filter.period = {};
    return filter;
}

Runs runs_among(const JobSource& source, const JobFilter& filter, const Viewer& viewer) {
    Runs runs;
    scan_visible(source, at_any_time(filter), viewer, [&](const JobSummary& job) { runs.add(job); });
    runs.divide();
    return runs;
}

// Oldest first. A tag comes before an engine's run that has the same last job.
std::vector<std::size_t> runs_in(const Runs& runs, const Period& period) {
    std::vector<std::size_t> places;
    for (std::size_t place = 0; place < runs.size(); ++place) {
        if (runs.reaches_into(place, period)) places.push_back(place);
    }
    std::ranges::sort(places, {}, [&](std::size_t place) {
        return std::tuple{runs.last_job(place), runs[place].basis != RunBasis::tag, runs[place].user};
    });
    return places;
}

Result<std::size_t> choose_run(const Runs& runs, const HistoryQuery& query, const Viewer& viewer) {
    const std::string_view id = query.run;
    std::vector<std::size_t> places;
    if (id == "last") {
        places = runs_in(runs, query.filter.period);
        if (!places.empty()) return places.back();
        return fail(
            "no run of a workflow was found. sjoule knows those of Snakemake, Nextflow and submitit, and jobs "
            "that were submitted with SJOULE_TAG set.");
    }
    places = runs.tagged(id);
    if (places.empty())
        places = id.starts_with(tag_prefix) ? runs.tagged(id.substr(tag_prefix.size())) : runs.named(id);
    std::erase_if(places, [&](std::size_t place) { return !runs.reaches_into(place, query.filter.period); });
    const auto is_own = [&](std::size_t place) { return runs[place].user == viewer.login; };
    if (std::ranges::any_of(places, is_own)) std::erase_if(places, std::not_fn(is_own));
    if (places.size() == 1) return places.front();
    if (!places.empty())
        return fail(
            fmt::format("'{}' names {} runs. Choose one with --user, --since or -M.", printable(id), places.size()));
    return fail(fmt::format(
        "no run, tag or {} called '{}' was found among those that you may see. sjoule workflow lists your runs.{}",
        query.run_may_be_job ? "job" : "job of a run", printable(id),
        viewer.sees_others() && query.filter.users == std::vector{viewer.login} ? " --user looks at another user's."
                                                                                : ""));
}

// An admin may see every job, and one user's are far quicker to go through.
JobFilter narrowed_to_owner(const JobSource& source, const HistoryQuery& query, const Viewer& viewer) {
    JobFilter filter = query.filter;
    const std::size_t dash = query.run.find('-');
    const auto first_job = parse_job_id(query.run.substr(dash + 1));
    if (!filter.users.empty() || !viewer.sees_others() || !first_job ||
        !named<Engine>(engine_names, query.run.substr(0, dash)))
        return filter;
    JobFilter of_job;
    of_job.ids = {*first_job};
    scan_visible(source, of_job, viewer, [&](const JobSummary& job) { add_once(filter.users, job.user.value_or("")); });
    if (std::ranges::count(filter.users, "") > 0) filter.users.clear();
    return filter;
}

WorkflowReport finished(RunTotals totals, Run run, const JobSource& source, const HistoryQuery& query) {
    WorkflowReport report = std::move(totals).finish(std::move(run), source.usual_cluster());
    report.site = site_for(source, query);
    report.intensity_source = source.intensity_source();
    return report;
}

// Empty if the viewer has no such job.
std::optional<Result<WorkflowReport>> describe_jobs(const JobSource& source, const HistoryQuery& query,
                                                    const Viewer& viewer, JobId id) {
    JobFilter filter = query.filter;
    filter.ids = {id};
    RunTotals totals{source.site().settings.advice, query.with_spans};
    std::optional<Run> run;
    bool is_ambiguous = false;
    scan_visible(source, filter, viewer, [&](const JobSummary& job) {
        if (!run) run = Run{query.run, {}, RunBasis::job_id, job.tag, job.user, job.cluster};
        is_ambiguous = is_ambiguous || run->user != job.user || run->cluster != job.cluster;
        totals.add(job);
    });
    if (is_ambiguous)
        return fail(fmt::format("several jobs have the id {}. Choose one with --user, --since or -M.", query.run));
    return run ? std::optional{finished(std::move(totals), *run, source, query)} : std::nullopt;
}

}  // namespace

RunList list_runs(const JobSource& source, const HistoryQuery& query, const Viewer& viewer) {
    const Runs runs = runs_among(source, query.filter, viewer);
    std::vector<JobSums> sums(runs.size());
    scan_visible(source, at_any_time(query.filter), viewer, [&](const JobSummary& job) {
        if (const auto run = runs.engine_run_of(job)) sums[*run].add(job);
        if (const auto run = runs.tag_run_of(job); run && query.filter.matches(job)) sums[*run].add(job);
    });
    RunList list{{}, 0, site_for(source, query), source.intensity_source()};
    for (const std::size_t place : runs_in(runs, query.filter.period)) {
        if (sums[place].tally.jobs > 0) list.rows.push_back({runs[place], sums[place]});
    }
    if (query.most_jobs > 0 && list.rows.size() > query.most_jobs) {
        list.more_rows = static_cast<std::int64_t>(list.rows.size() - query.most_jobs);
        list.rows.erase(list.rows.begin(), list.rows.begin() + list.more_rows);
    }
    return list;
}

Result<WorkflowReport> describe_run(const JobSource& source, const HistoryQuery& query, const Viewer& viewer) {
    if (const auto id = parse_job_id(query.run); id && query.run_may_be_job) {
        if (auto report = describe_jobs(source, query, viewer, *id)) return std::move(*report);
    }
    JobFilter filter = narrowed_to_owner(source, query, viewer);
    const Runs runs = runs_among(source, filter, viewer);
    return choose_run(runs, query, viewer).map([&](std::size_t place) {
        const Run& run = runs[place];
        const bool is_tag = run.basis == RunBasis::tag;
        RunTotals totals{source.site().settings.advice, query.with_spans};
        if (run.user && viewer.sees_others()) filter.users = {*run.user};
        scan_visible(source, is_tag ? filter : at_any_time(filter), viewer, [&](const JobSummary& job) {
            const auto engine_run = runs.engine_run_of(job);
            if ((is_tag ? runs.tag_run_of(job) : engine_run) == place)
                totals.add(job, is_tag ? engine_run : std::nullopt);
        });
        return finished(std::move(totals), run, source, query);
    });
}

}  // namespace sjoule
