#include "jobs/totals/project_report.hpp"

#include <algorithm>
#include <numeric>

#include "core/model/ranges.hpp"
#include "jobs/totals/prices.hpp"
#include "jobs/totals/usage.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_sources = 5;
// For days, weeks and months: what leaves a chart's bars wide enough to print.
constexpr std::array longest_trends{std::chrono::days{45}, std::chrono::days{175}, std::chrono::days{4 * 366}};

void keep_if_large(std::vector<WasteSource>& largest, WasteSource source) {
    if (source.wasted_joules <= 0) return;
    const auto before = [](const WasteSource& a, const WasteSource& b) {
        return std::tie(b.wasted_joules, a.name, a.user) < std::tie(a.wasted_joules, b.name, b.user);
    };
    const auto place = std::upper_bound(largest.begin(), largest.end(), source, before);
    largest.insert(place, std::move(source));
    if (largest.size() > most_sources) largest.pop_back();
}

}  // namespace

ProjectTotals::ProjectTotals(const Period& period, TimeZone zone, SiteSettings site, IntensitySeries grid)
    : period_{period}, divider_{std::move(zone), std::move(grid), varying_prices(site)}, site_{std::move(site)} {}

Tally ProjectTotals::add_to(Timeline& timeline, const JobSummary& job, const Portion& portion) {
    Tally inside;
    inside.add(job, portion.share, divider_.carbon_share(job, portion), divider_.price_in(job, portion));
    timeline.total.add(inside);
    if (!portion.span) return inside;
    extend(seen_, *portion.span);
    while (finest_unit_ < longest_trends.size() && *seen_.until - *seen_.since > longest_trends.at(finest_unit_)) {
        ++finest_unit_;
    }
    for (std::size_t unit = finest_unit_; unit < trend_units.size(); ++unit) {
        for (const auto& [key, share, carbon_share, price] :
             divider_.divide(job, *portion.span, trend_units.at(unit))) {
            timeline.by_unit.at(unit)[key].add(inside, share, carbon_share, price);
        }
    }
    return inside;
}

void ProjectTotals::add_to_cluster(const JobSummary& job) {
    const auto portion = portion_in(period_, job);
    if (!portion) return;
    if (!cluster_) cluster_ = Timeline{};
    add_to(*cluster_, job, *portion);
}

void ProjectTotals::add(const JobSummary& job, bool with_people) {
    const auto portion = portion_in(period_, job);
    if (!portion) return;
    Project& project = projects_[view_of(job.account)];
    const Tally inside = add_to(project.timeline, job, *portion);
    if (is_failure(job.state)) project.failed_jobs += job.tasks;
    if (!portion->span) project.undated_jobs += inside.jobs_that_ran;
    project.by_partition[view_of(job.partition)].add(job, inside);
    if (!with_people) return;
    project.jobs_with_people += job.tasks;
    project.by_user[view_of(job.user)].add(job, inside);
    project.by_user_and_name[view_of(job.user)][view_of(job.name)].add(job, inside);
}

void ProjectTotals::Waste::add(const JobSummary& job, const Tally& inside) {
    jobs += inside.jobs;
    joules += inside.joules.amount;
    judged_joules += inside.judged_joules;
    const double wasted = inside.wasted_joules.amount;
    if (job.waste.cause) by_cause.at(index_of(*job.waste.cause)) += wasted;
    if (std::tie(wasted, job.id->number, job.id->index) > std::tie(worst_joules, worst_job.number, worst_job.index)) {
        worst_joules = wasted;
        worst_job = *job.id;
        worst_attempt = job.attempt;
    }
}

WasteSource ProjectTotals::source_of(std::string_view name, const Waste& waste) {
    const auto& causes = waste.by_cause;
    return {known_text(name),
            {},
            {},
            waste.jobs,
            waste.joules,
            std::accumulate(causes.begin(), causes.end(), 0.0),
            static_cast<WasteCause>(std::max_element(causes.begin(), causes.end()) - causes.begin()),
            waste.judged_joules};
}

void ProjectTotals::find_waste(Project& project, ProjectReport& report) {
    for (const auto& [name, waste] : project.by_partition) {
        keep_if_large(report.waste_by_partition, source_of(name, waste));
    }
    for (const auto& [name, waste] : project.by_user) keep_if_large(report.waste_by_user, source_of(name, waste));
    for (auto& [user, by_name] : project.by_user_and_name) {
        for (const auto& [name, waste] : by_name) {
            WasteSource source = source_of(name, waste);
            source.user = known_text(user);
            source.worst_job = to_string(waste.worst_job);
            source.worst_attempt = waste.worst_attempt;
            keep_if_large(report.waste_by_job, std::move(source));
        }
    }
}

std::vector<Tally> ProjectTotals::trend_of(const Timeline& timeline, const std::vector<std::int64_t>& keys) const {
    const auto& tallies = timeline.by_unit.at(finest_unit_);
    return to_vector(keys, [&](std::int64_t key) { return tallies.contains(key) ? tallies.at(key) : Tally{}; });
}

ProjectReports ProjectTotals::finish() && {
    ProjectReports reports;
    reports.covers = report_period(period_, seen_, divider_.zone());
    reports.site = site_;
    reports.trend_unit = trend_units.at(finest_unit_);
    std::vector<std::int64_t> keys;
    if (seen_.since) {
        for (const auto& slice : divider_.divide({}, {*seen_.since, *seen_.until}, reports.trend_unit)) {
            keys.push_back(slice.key);
        }
        std::sort(keys.begin(), keys.end());
    }
    for (const std::int64_t key : keys) reports.trend_labels.push_back(calendar_label(reports.trend_unit, key));
    if (cluster_) {
        reports.cluster_total = cluster_->total;
        reports.cluster_trend = trend_of(*cluster_, keys);
    }
    for (auto& [account, project] : projects_) {
        ProjectReport& report = reports.projects.emplace_back();
        report.account = account;
        report.total = project.timeline.total;
        report.failed_jobs = project.failed_jobs;
        report.undated_jobs = project.undated_jobs;
        report.jobs_with_people = project.jobs_with_people;
        report.trend = trend_of(project.timeline, keys);
        find_waste(project, report);
    }
    std::sort(reports.projects.begin(), reports.projects.end(), [](const ProjectReport& a, const ProjectReport& b) {
        return uses_more(a.total, b.total) || (!uses_more(b.total, a.total) && a.account < b.account);
    });
    return reports;
}

}  // namespace sjoule
