#include "jobs/merge/answers.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace sjoule {
namespace {

bool may_see(const Viewer& viewer, const JobSummary& job) {
    return viewer.may_see(job.uid, view_of(job.user), view_of(job.account));
}

void each_visible(const JobSource& source, const JobFilter& filter, const Viewer& viewer, const auto& visit) {
    source.scan(filter, viewer.sees_others() ? nullptr : &viewer, [&](const JobSummary& job) {
        if (may_see(viewer, job) && filter.matches(job)) visit(job);
    });
}

template <class Totals>
auto add_up(Totals totals, const JobSource& source, const JobFilter& filter, const Viewer& viewer) {
    each_visible(source, filter, viewer, [&](const JobSummary& job) { totals.add(job); });
    return totals;
}

void add_up_in_groups(UsageTotals& totals, const JobSource& source, const JobFilter& filter, const Viewer& viewer) {
    const auto add_group = [&](const JobGroup& group) {
        if (viewer.may_see(group.uid, group.user, group.account) && filter.matches(group)) totals.add(group);
    };
    source.scan_in_groups(filter, {[&](const TimeSpan& span) { return totals.takes_whole(span); }, add_group},
                          [&](const JobSummary& job) {
                              if (may_see(viewer, job) && filter.matches(job)) totals.add(job);
                          });
}

// Totals that no filter or grouping ties to a person, or to a job.
bool may_total_everyone(const HistoryQuery& query, const Viewer& viewer, bool of_projects) {
    const JobFilter& filter = query.filter;
    if (viewer.admin) return true;
    const bool is_personal =
        query.by.has(Grouping::user) || query.by.has(Grouping::name) || query.by.has(Grouping::tag);
    if (!filter.users.empty() || !filter.ids.empty() || filter.uses_labels() || (is_personal && !of_projects))
        return false;
    if (viewer.reader) return true;
    return query.all_users && !of_projects && !query.by.has(Grouping::account) && !query.by.has(Grouping::node) &&
           filter.nodes.empty() && filter.accounts.empty() && filter.states.empty() && filter.bounds.empty();
}

// A sentence on whose jobs the totals are of; empty if they leave nobody's out.
std::string limit_of_totals(const HistoryQuery& query, const Viewer& viewer, bool of_projects) {
    const JobFilter& filter = query.filter;
    const auto coordinates = [&](const std::string& account) { return viewer.coordinated_accounts.contains(account); };
    const bool asked_for_own = filter.users == std::vector{viewer.login};
    const bool asked_for_coordinated = !filter.accounts.empty() && std::ranges::all_of(filter.accounts, coordinates);
    if (asked_for_own || asked_for_coordinated || may_total_everyone(query, viewer, of_projects)) return {};
    const std::string owner = viewer.name();
    if (viewer.coordinated_accounts.empty()) return fmt::format("Only the jobs of {} are counted.", owner);
    return fmt::format("Only the jobs of {}, and all of account {}, are counted.", owner,
                       fmt::join(viewer.coordinated_accounts, ", "));
}

// `viewer` is null for one who may add up everyone's jobs.
void mark_if_partial(ProjectReport& project, const JobFilter& filter, const Viewer* viewer) {
    project.filtered = !filter.ids.empty() || !filter.partitions.empty() || !filter.states.empty() ||
                       !filter.bounds.empty() || filter.uses_labels() || !filter.nodes.empty();
    if (viewer != nullptr && !viewer->admin && !viewer->coordinated_accounts.contains(project.account)) {
        project.only_jobs_of = viewer->name();
    } else if (!filter.users.empty()) {
        project.only_jobs_of = fmt::format("{}", fmt::join(filter.users, ", "));
    }
}

}  // namespace

SiteSettings site_for(const JobSource& source, const HistoryQuery& query) {
    SiteSettings site = source.site().settings.site;
    if (site.tariff) {
        site.tariff = std::make_shared<const Tariff>(source.prices());
        // It is a part of the tariff, and must not pass for the price of all times.
        site.price_per_kwh.reset();
    }
    return with_flat_price(std::move(site), query.price_per_kwh);
}

JobList list_jobs(const JobSource& source, const HistoryQuery& query, const Viewer& viewer) {
    JobList list =
        add_up(JobListing{query.order, query.most_jobs, query.fold_arrays}, source, query.filter, viewer).finish();
    list.set_site(site_for(source, query));
    return list;
}

JobPage page_of_jobs(const JobSource& source, const HistoryQuery& query, const Viewer& viewer) {
    return add_up(JobPager{query.order, query.most_jobs, query.after}, source, query.filter, viewer).finish();
}

std::vector<SortKey> places_of_jobs(const JobSource& source, const HistoryQuery& query, const Viewer& viewer) {
    // No job that follows the cursor in time has ended before it.
    JobFilter later = query.filter;
    const auto cursor = query.order == JobOrder::time ? parse_cursor(query.after, query.order) : std::nullopt;
    if (cursor && cursor->rank > 0) raise_to(later.period.since, {WallTime{(cursor->rank - 1) * 1ms}});
    JobPager pager{query.order, query.most_jobs, query.after};
    source.scan(later, viewer.sees_others() ? nullptr : &viewer, [&](const JobSummary& job) {
        if (may_see(viewer, job) && query.filter.matches(job)) pager.add(job);
    });
    return std::move(pager).places();
}

std::vector<Job> jobs_at(const JobSource& source, JobHandle handle, const JobFilter& filter) {
    std::vector<Job> jobs = source.whole_jobs(handle);
    if (jobs.size() < 2 || filter.ids.empty()) return jobs;
    std::erase_if(jobs, [&](const Job& task) {
        const JobId id = *task.id;
        return std::ranges::none_of(filter.ids,
                                    [&](const JobId& wanted) { return wanted == id || wanted == JobId{id.number}; });
    });
    return jobs;
}

UsageReport total_usage(const JobSource& source, const HistoryQuery& query, const Viewer& viewer) {
    UsageTotals totals{query.by, query.filter.period, query.zone, site_for(source, query), source.intensities()};
    totals.keep_only_nodes(query.filter.nodes);
    totals.set_usual_cluster(source.usual_cluster());
    HardwareFinder hardware;
    TrialAnalysis trial{query.filter.period};
    const Viewer counter = may_total_everyone(query, viewer, false) ? Viewer::root() : viewer;
    const JobFilter& filter = query.filter;
    // One user's jobs are found sooner by their index.
    const bool is_of_many = counter.sees_others() && filter.users.size() != 1;
    if (is_of_many && filter.can_pick_groups() && totals.can_take_groups() && !query.with_hardware &&
        !query.with_trial) {
        add_up_in_groups(totals, source, filter, counter);
    } else {
        each_visible(source, filter, counter, [&](const JobSummary& job) {
            totals.add(job);
            if (query.with_hardware) hardware.add(job);
            if (query.with_trial) trial.add(job);
        });
    }
    UsageReport report = std::move(totals).finish();
    report.hardware = hardware.finish(source.usual_cluster());
    if (query.with_trial) report.trial = trial.finish();
    report.intensity_source = source.intensity_source();
    report.selection = limit_of_totals(query, viewer, false);
    return report;
}

ProjectReports report_on_projects(const JobSource& source, const HistoryQuery& query, const Viewer& viewer) {
    const bool everyone = may_total_everyone(query, viewer, true);
    JobFilter cluster;
    cluster.period = query.filter.period;
    ProjectTotals totals{cluster.period, query.zone, site_for(source, query), source.intensities()};
    source.scan(cluster, nullptr, [&](const JobSummary& job) {
        if (!cluster.matches(job)) return;
        if (query.all_users) totals.add_to_cluster(job);
        const bool visible = may_see(viewer, job);
        if ((visible || everyone) && query.filter.matches(job)) totals.add(job, visible);
    });
    ProjectReports reports = std::move(totals).finish();
    reports.cluster = source.site().settings.slurm.cluster;
    reports.selection = limit_of_totals(query, viewer, true);
    for (ProjectReport& project : reports.projects)
        mark_if_partial(project, query.filter, everyone ? nullptr : &viewer);
    return reports;
}

std::vector<Habit> find_habits(const JobSource& source, const HistoryQuery& query, const Viewer& viewer,
                               bool may_rank_users) {
    return add_up(HabitFinder{source.site().settings.advice}, source, query.filter, viewer)
        .finish(may_rank_users && viewer.admin && query.filter.users.empty());
}

void scan_visible(const JobSource& source, const JobFilter& filter, const Viewer& viewer, const VisitSummary& visit) {
    each_visible(source, filter, viewer, visit);
}

void visit_if_visible(const JobSource& source, JobHandle handle, const JobFilter& filter, const Viewer& viewer,
                      const VisitSummary& visit) {
    source.visit_job(handle, [&](const JobSummary& job) {
        if (may_see(viewer, job) && filter.matches(job)) visit(job);
    });
}

}  // namespace sjoule
