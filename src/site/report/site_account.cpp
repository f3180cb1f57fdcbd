#include "site/report/site_account.hpp"

#include <algorithm>

#include "core/model/hostlist.hpp"
#include "core/model/ranges.hpp"
#include "jobs/totals/calendar.hpp"
#include "jobs/totals/prices.hpp"
#include "jobs/totals/recorded_time.hpp"

namespace sjoule {
namespace {

constexpr double seconds_per_hour = 3600;

KnownKwh kwh_of_use(double joules, double estimated_joules) {
    return {(joules - estimated_joules) / joules_per_kwh, 0, estimated_joules / joules_per_kwh, true};
}

// The ledger does not say whose energy a model supplied. The jobs say how much was theirs. The rest is mostly that of
// free GPUs, which are not read, so it goes to idle and system as far as it fits.
void add_uses(SiteFigures& figures, const LedgerTotal& all, double estimated_in_jobs) {
    const double others = all.idle_joules + all.system_joules;
    const double of_jobs =
        std::max(std::min({estimated_in_jobs, all.estimated_joules, all.jobs_joules}), all.estimated_joules - others);
    const double share_of_others = others > 0 ? std::clamp((all.estimated_joules - of_jobs) / others, 0.0, 1.0) : 0;
    figures.jobs += kwh_of_use(all.jobs_joules, of_jobs);
    figures.idle += kwh_of_use(all.idle_joules, all.idle_joules * share_of_others);
    figures.system += kwh_of_use(all.system_joules, all.system_joules * share_of_others);
}

// An agent's figures always have a coverage.
bool is_from_accounting(const JobSummary& job) {
    const EnergyFigures& energy = job.used.energy;
    return !energy.coverage && !(energy.by_quality[Quality::measured] > 0) &&
           !(energy.by_quality[Quality::apportioned] > 0);
}

}  // namespace

SiteAccount::SiteAccount(const TimeSpan& period, const TimeZone& zone, const SiteSettings& site,
                         const IntensitySeries& grid, const ClusterFacts& cluster)
    : site_{site}, grid_{grid}, cluster_{cluster} {
    for (const auto& [node, since] : cluster.metered_since) first_metered_ = std::min(first_metered_, since);
    if (period.to <= period.from) return;
    Calendar calendar{zone};
    WallTime from = period.from;
    for (const auto& [key, share] : calendar.divide(period, CalendarUnit::month)) {
        const WallTime to = from + std::chrono::round<WallTime::duration>((period.to - period.from) * share);
        months_.push_back({{from, to}, calendar_label(CalendarUnit::month, key)});
        from = to;
    }
}

std::span<SiteAccount::Month> SiteAccount::months_of(const TimeSpan& span) {
    const auto first =
        std::ranges::partition_point(months_, [&](const Month& month) { return month.span.to <= span.from; });
    const auto end =
        std::ranges::partition_point(months_, [&](const Month& month) { return month.span.from <= span.to; });
    return {first, std::max(first, end)};
}

void SiteAccount::add_to_bill(SiteFigures& figures, double kwh, const std::optional<TimeSpan>& span,
                              Real intensity) const {
    const double facility_kwh = kwh * site_.pue;
    add_known(figures.facility_kwh, Real{facility_kwh});
    const Real flat_price = site_.tariff ? std::nullopt : site_.price_per_kwh;
    if (const Real price = span ? mean_price(site_, span->from, span->to) : flat_price) {
        add_known(figures.cost, Real{facility_kwh * *price});
        add_known(figures.cost_without_cooling, Real{kwh * *price});
        figures.priced_kwh += facility_kwh;
    }
    const auto grid = span ? grid_.over(span->from, span->to)
                           : IntensitySeries::Stretch{intensity ? 1.0 : 0.0, intensity.value_or(0)};
    if (grid.known_share <= 0) return;
    add_known(figures.carbon_grams, Real{facility_kwh * grid.known_share * grid.mean});
    figures.kwh_with_carbon += facility_kwh * grid.known_share;
}

void SiteAccount::add_coverage(Month& month, const SiteLedger& ledger) {
    const auto off = ledger.time_off(month.span);
    for (const auto& [node, expected] : ledger.expected) {
        const auto found = off.find(node);
        const double off_seconds = found != off.end() ? to_seconds(found->second) : 0;
        month.figures.off_node_hours += off_seconds / seconds_per_hour;
        month.figures.expected_node_hours +=
            std::max(seconds_in_both(expected, month.span) - off_seconds, 0.0) / seconds_per_hour;
    }
}

void SiteAccount::add_ledger(const SiteLedger& ledger) {
    if (!ledger.extent) return;
    for (Month& month : months_) {
        SiteFigures& figures = month.figures;
        add_coverage(month, ledger);
        LedgerTotal all;
        for (const LedgerTotal& total : ledger.totals(month.span)) {
            figures.read_node_hours += total.covered_seconds / seconds_per_hour;
            const double joules = total.jobs_joules + total.idle_joules + total.system_joules;
            if (joules == 0) continue;
            for (const auto amount : {&LedgerTotal::jobs_joules, &LedgerTotal::idle_joules, &LedgerTotal::system_joules,
                                      &LedgerTotal::estimated_joules})
                all.*amount += total.*amount;
            figures.components_kwh += total.components_joules / joules_per_kwh;
            add_to_bill(figures, joules / joules_per_kwh, total.span);
        }
        if (all.jobs_joules + all.idle_joules + all.system_joules > 0) add_uses(figures, all, month.estimated_in_jobs);
    }
}

void SiteAccount::add_job_part(SiteFigures& figures, const JobSummary& job, double share,
                               const std::optional<TimeSpan>& span) const {
    const EnergyFigures& energy = job.used.energy;
    const Real joules = if_finite(energy.joules);
    if (job.may_lack_gpus || (!joules && job.elapsed_seconds != 0)) figures.lacks_energy = true;
    if (!joules) return;
    const double kwh = *joules * share / joules_per_kwh;
    const double slurms_kwh = energy.by_quality[Quality::accounting].value_or(0) * share / joules_per_kwh;
    figures.jobs += {0, slurms_kwh, std::max(kwh - slurms_kwh, 0.0), true};
    if (energy.scope == Scope::components) figures.components_kwh += kwh;
    add_to_bill(figures, kwh, span, job.intensity);
}

void SiteAccount::add_job_outside(const JobSummary& job, const TimeSpan& run, const TimeSpan& metered, double share) {
    for (Month& month : months_of(run)) {
        const auto before = portion_in({month.span.from, std::min(month.span.to, metered.from)}, job);
        const auto after = portion_in({std::max(month.span.from, metered.to), month.span.to}, job);
        if (before) month.has_unmetered_jobs = true;
        // No idle energy is estimated after a ledger has ended. And a measured job has no figure for its other nodes.
        if (after || (before && !is_from_accounting(job))) month.figures.lacks_energy = true;
        for (const auto& portion : {before, after}) {
            if (portion && is_from_accounting(job))
                add_job_part(month.figures, job, portion->share * share, portion->span);
        }
    }
}

void SiteAccount::note_estimate(const JobSummary& job) {
    const double joules = job.used.energy.by_quality[Quality::estimated].value_or(0);
    const auto run = joules > 0 ? span_of(job) : std::nullopt;
    if (!run) return;
    for (Month& month : months_of(*run)) {
        if (const auto portion = portion_in({month.span.from, month.span.to}, job))
            month.estimated_in_jobs += joules * portion->share;
    }
}

void SiteAccount::add_job(const JobSummary& job) {
    if (!is_from_accounting(job)) note_estimate(job);
    const bool is_read = !is_from_accounting(job) && !job.partly_read && job.used.energy.joules;
    if (!job.ran || is_read || is_waiting(job)) return;
    const auto run = span_of(job);
    if (!run) {
        if (cluster_.metered_since.empty()) add_job_part(undated_, job, 1, {});
        return;
    }
    const auto hosts = run->to > first_metered_ ? expand_hostlist(job.hostlist) : std::nullopt;
    if (!hosts || hosts->empty()) {
        add_job_outside(job, *run, {first_metered_, WallTime::max()}, 1);
        return;
    }
    std::map<std::pair<WallTime, WallTime>, int> hosts_by_ledger;
    for (const std::string& host : *hosts) {
        const auto found = cluster_.metered_since.find(host);
        const WallTime since = found != cluster_.metered_since.end() ? found->second : WallTime::max();
        ++hosts_by_ledger[{since, cluster_.end_of_ledger(host)}];
    }
    for (const auto& [metered, count] : hosts_by_ledger)
        add_job_outside(job, *run, {metered.first, metered.second}, count / static_cast<double>(hosts->size()));
}

void SiteAccount::add_idle(const IdleEstimate& estimate) {
    for (const IdleHour& hour : estimate.hours) {
        for (Month& month : months_of({hour.from, hour.to})) {
            const TimeSpan inside{std::max(hour.from, month.span.from), std::min(hour.to, month.span.to)};
            if (inside.to <= inside.from) continue;
            const double kwh =
                hour.joules / joules_per_kwh * to_seconds(inside.to - inside.from) / to_seconds(hour.to - hour.from);
            month.figures.idle += {0, 0, kwh, true};
            month.figures.components_kwh += kwh;
            add_to_bill(month.figures, kwh, inside);
        }
    }
    if (!estimate.is_unknown) return;
    for (Month& month : months_) month.figures.lacks_energy = month.figures.lacks_energy || month.has_unmetered_jobs;
    undated_.lacks_energy = undated_.lacks_energy || undated_.jobs.is_known;
}

std::vector<SiteMonth> SiteAccount::months(const std::vector<TimeSpan>& records) const {
    return to_vector(months_, [&](const Month& month) {
        SiteMonth row{month.label, month.figures};
        // Such a month is at an edge of a dump, which has only the jobs that reached into it.
        if (month.has_unmetered_jobs && !row.figures.idle.is_known) row.figures.lacks_energy = true;
        row.figures.lacks_time =
            seconds_in_both(records, month.span) < full_coverage * to_seconds(month.span.to - month.span.from);
        return row;
    });
}

bool SiteAccount::has_unmetered_jobs() const { return std::ranges::any_of(months_, &Month::has_unmetered_jobs); }

SiteFigures SiteAccount::total() const {
    SiteFigures total = undated_;
    for (const Month& month : months_) total += month.figures;
    return total;
}

}  // namespace sjoule
