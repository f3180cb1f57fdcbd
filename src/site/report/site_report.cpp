#include "site/report/site_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/quantities.hpp"
#include "core/model/ranges.hpp"
#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"
#include "jobs/merge/answers.hpp"
#include "jobs/totals/prices.hpp"
#include "jobs/totals/ratios.hpp"
#include "jobs/totals/recorded_time.hpp"
#include "jobs/totals/usage.hpp"

namespace sjoule {
namespace {

constexpr double enough_to_compare = 0.95;

// The same date and time on the zone's clocks. A year before 29 February is 1 March.
WallTime a_year_before(WallTime time, const TimeZone& zone) {
    const std::chrono::seconds offset{zone.offset_at(to_unix_seconds(time))};
    const auto day = std::chrono::floor<std::chrono::days>(time + offset);
    const auto earlier_day = std::chrono::sys_days{std::chrono::year_month_day{day} - std::chrono::years{1}};
    const WallTime earlier = time - (day - earlier_day);
    return earlier + offset - std::chrono::seconds{zone.offset_at(to_unix_seconds(earlier))};
}

void scan_period(const JobSource& source, const Period& period, const VisitSummary& visit) {
    JobFilter filter;
    filter.period = period;
    source.scan(filter, nullptr, [&](const JobSummary& job) {
        if (filter.matches(job)) visit(job);
    });
}

SiteProject project_of(const UsageGroup& group, const SiteSettings& site) {
    const Tally& tally = group.tally;
    const Real wasted = tally.wasted_joules.value();
    return {group.name,
            tally.jobs,
            tally.core_hours.value(),
            tally.gpu_hours.value(),
            tally.kwh(),
            cost_of(tally, site),
            tally.intensity.jobs > 0 ? Real{tally.intensity.weighted_sum * site.pue} : std::nullopt,
            wasted ? Real{*wasted / joules_per_kwh} : std::nullopt,
            tally.weakest_quality() == Quality::estimated,
            tally.is_short(),
            tally.joules.amount > 0 && cost_coverage(tally, site) < full_coverage,
            tally.joules.amount > 0 && mean_intensity(tally).basis < full_coverage};
}

SiteSettings site_settings_for(const JobSource& source, const SiteQuestion& question) {
    HistoryQuery query;
    query.price_per_kwh = question.price_per_kwh;
    SiteSettings site = site_for(source, query);
    site.pue = question.pue.value_or(site.pue);
    return site;
}

std::string local_minute(WallTime time, const TimeZone& zone) {
    return format_timestamp(time + std::chrono::seconds{zone.offset_at(to_unix_seconds(time))}).substr(0, 16);
}

std::string period_options(const Period& period, const TimeZone& zone) {
    std::string options;
    for (const auto& [option, time] : {std::pair{"--since", period.since}, {"--until", period.until}}) {
        if (!time) continue;
        const std::string minute = local_minute(*time, zone);
        add_sentence(options, fmt::format("{} {}", option, minute.ends_with("T00:00") ? minute.substr(0, 10) : minute));
    }
    return options;
}

// The figures of one period, and what the report says of them.
struct PeriodAccount {
    SitePeriod period;
    std::optional<TimeSpan> recorded;
    std::vector<SiteMonth> months;
    UsageReport usage;
    std::string idle_basis;
    bool has_only_later_jobs = true;  // Its records are only the beginnings of jobs that ended after it.
};

class SiteReporter {
public:
    SiteReporter(const JobSource& source, const SiteLedger& ledger, const SiteQuestion& question)
        : source_{source},
          ledger_{ledger},
          question_{question},
          site_{site_settings_for(source, question)},
          grid_{source.intensities()},
          cluster_{question.nodes} {
        for (const auto& [node, span] : ledger.expected) {
            cluster_.metered_since.emplace(node, span.from);
            if (ledger.retired.contains(node)) cluster_.metered_until.emplace(node, span.to);
        }
    }

    [[nodiscard]] const SiteSettings& site() const { return site_; }

    [[nodiscard]] PeriodAccount account_for(const Period& asked) const {
        PeriodAccount result;
        UsageTotals totals{Grouping::account, asked, question_.zone, site_, grid_};
        RecordedTime seen;
        if (ledger_.extent) seen.add(*ledger_.extent);
        scan_period(source_, asked, [&](const JobSummary& job) {
            totals.add(job);
            const auto run = span_of(job);
            if (!run || !job.ran) return;
            seen.add(*run);
            if (run->to <= asked.until) result.has_only_later_jobs = false;
        });
        result.usage = std::move(totals).finish();
        const std::vector<TimeSpan> records = seen.spans();
        result.recorded = recorded_part(asked, records);

        SiteAccount account{result.recorded.value_or(TimeSpan{}), question_.zone, site_, grid_, cluster_};
        scan_period(source_, asked, [&](const JobSummary& job) { account.add_job(job); });
        account.add_ledger(ledger_);
        const IdleEstimate idle = idle_for(result.recorded, account.has_unmetered_jobs());
        account.add_idle(idle);
        result.idle_basis = idle.basis;
        result.period =
            bounds_of(asked, result.recorded, seconds_in_both(records, result.recorded.value_or(TimeSpan{})));
        result.period.figures = account.total();
        result.period.figures.lacks_time = result.recorded && result.period.recorded_share < full_coverage;
        result.months = account.months(records);
        if (!question_.lacks_jobs) return result;
        result.period.figures.lacks_energy = true;
        for (SiteMonth& month : result.months) month.figures.lacks_energy = true;
        return result;
    }

    [[nodiscard]] std::optional<SitePeriod> year_before(const SitePeriod& period) const {
        if (!question_.period.since || !period.until || question_.read_since) return std::nullopt;
        const Period earlier{a_year_before(*question_.period.since, question_.zone),
                             a_year_before(*period.until, question_.zone)};
        const PeriodAccount account = account_for(earlier);
        const SitePeriod& found = account.period;
        if (!found.figures.facility_kwh || (account.has_only_later_jobs && !found.figures.coverage()))
            return std::nullopt;
        return found;
    }

    [[nodiscard]] SavingsPlan plan_for(const PeriodAccount& account) const {
        if (!account.recorded)
            return {{},
                    {"A plan of savings needs jobs with their times. A dump needs the columns Submit, Start and End."}};
        const SiteFigures& figures = account.period.figures;
        PlanInputs inputs;
        inputs.period = *account.recorded;
        inputs.zone = question_.zone;
        inputs.site = site_;
        inputs.cluster = cluster_;
        if (const Real kwh = figures.idle.kwh()) inputs.idle_joules = *kwh * joules_per_kwh;
        if (figures.idle.measured_kwh > 0) inputs.measured_idle_joules = figures.idle.measured_kwh * joules_per_kwh;
        inputs.off_node_seconds = figures.off_node_hours * 3600;
        inputs.source_options = question_.source_options;
        inputs.period_options = period_options(question_.period, question_.zone);
        inputs.grid_options = question_.grid_options;
        inputs.has_policy_rules = question_.has_policy_rules;
        inputs.on_progress = question_.on_progress;
        SavingsPlan plan = plan_savings(source_, inputs);
        for (Lever& lever : plan.levers) {
            if (lever.cost) *lever.cost *= site_.pue;
        }
        return plan;
    }

private:
    // The estimate keeps every job in memory, so it is made only where some node may lack a ledger.
    [[nodiscard]] IdleEstimate idle_for(const std::optional<TimeSpan>& recorded, bool has_unmetered_jobs) const {
        if (!recorded) return {.hours = {}, .basis = "", .is_unknown = true};
        const bool is_all_metered = ledger_.extent && !has_unmetered_jobs && !cluster_.nodes;
        return is_all_metered ? IdleEstimate{} : estimate_idle(source_, *recorded, cluster_);
    }

    static std::optional<TimeSpan> recorded_part(const Period& asked, const std::vector<TimeSpan>& records) {
        if (records.empty()) return std::nullopt;
        const TimeSpan part{std::max(records.front().from, asked.since.value_or(WallTime::min())),
                            std::min(records.back().to, asked.until.value_or(WallTime::max()))};
        return part.from < part.to ? std::optional{part} : std::nullopt;
    }

    // An open end is where the records end. A period that has not ended yet is cut at the present.
    [[nodiscard]] SitePeriod bounds_of(const Period& asked, const std::optional<TimeSpan>& recorded,
                                       double recorded_seconds) const {
        SitePeriod period{asked.since, asked.until, {}, {}};
        if (!recorded) return period;
        const WallTime since = asked.since.value_or(recorded->from);
        const WallTime until = std::min(asked.until.value_or(recorded->to), std::max(question_.now, recorded->to));
        return {since, until, recorded_seconds / to_seconds(until - since), {}};
    }

    const JobSource& source_;
    const SiteLedger& ledger_;
    const SiteQuestion& question_;
    SiteSettings site_;
    IntensitySeries grid_;
    ClusterFacts cluster_;
};

std::vector<std::string> notes_on(const PeriodAccount& account, const TimeZone& zone) {
    std::vector<std::string> notes;
    if (account.recorded && account.period.recorded_share < full_coverage) {
        notes.push_back(
            fmt::format("The records cover {} of the period, between {} and {}. Nothing is counted for the rest.",
                        format_coverage(account.period.recorded_share.value_or(0)),
                        local_minute(account.recorded->from, zone).replace(10, 1, " "),
                        local_minute(account.recorded->to, zone).replace(10, 1, " ")));
    }
    if (!account.idle_basis.empty()) notes.push_back(account.idle_basis);
    return notes;
}

}  // namespace

SiteProject& SiteProject::operator+=(const SiteProject& other) {
    jobs += other.jobs;
    for (const auto amount : {&SiteProject::core_hours, &SiteProject::gpu_hours, &SiteProject::kwh, &SiteProject::cost,
                              &SiteProject::carbon_grams, &SiteProject::wasted_kwh})
        add_known(this->*amount, other.*amount);
    is_estimate = is_estimate || other.is_estimate;
    is_lower_bound = is_lower_bound || other.is_lower_bound;
    lacks_prices = lacks_prices || other.lacks_prices;
    lacks_carbon = lacks_carbon || other.lacks_carbon;
    return *this;
}

SiteReport report_on_site(const JobSource& source, const SiteLedger& ledger, const SiteQuestion& question) {
    const SiteReporter reporter{source, ledger, question};
    const SiteSettings& site = reporter.site();
    PeriodAccount account = reporter.account_for(question.period);
    SiteReport report;
    report.name = known_text(site.name);
    report.made = question.now;
    report.currency = currency_of(site);
    report.intensity_source = known_text(source.intensity_source());
    report.period = account.period;
    report.year_before = reporter.year_before(account.period);
    report.months = std::move(account.months);
    report.clusters = {
        {known_text(source.site().settings.slurm.cluster), site.pue, report.currency, account.period.figures}};
    report.notes = notes_on(account, question.zone);
    if (!question.with_details) {
        report.notes.emplace_back(
            "The projects and the plan of savings are shown only to root, and to the logins in hub.admins and "
            "hub.readers.");
        return report;
    }
    report.projects = to_vector(account.usage.groups, [&](const UsageGroup& group) { return project_of(group, site); });
    if (!account.period.figures.facility_kwh) return report;
    SavingsPlan plan = reporter.plan_for(account);
    report.savings = std::move(plan.levers);
    report.notes.insert(report.notes.end(), plan.notes.begin(), plan.notes.end());
    return report;
}

Real change_in_a_year(const SiteReport& report, Real (*figure_of)(const SiteFigures&)) {
    // A model and a meter differ by more than most years do.
    constexpr double most_change_of_basis = 0.1;
    if (!report.year_before) return std::nullopt;
    const auto is_whole = [](const SitePeriod& period) {
        return period.recorded_share >= enough_to_compare && period.figures.coverage().value_or(1) >= enough_to_compare;
    };
    const auto basis = [](const SiteFigures& figures) {
        const KnownKwh all = figures.computers();
        const double kwh = std::max(all.kwh().value_or(0), 1e-12);
        return std::array{all.measured_kwh / kwh, all.estimated_kwh / kwh, figures.components_kwh / kwh};
    };
    const SiteFigures& now = report.period.figures;
    const SiteFigures& then = report.year_before->figures;
    const bool is_alike = now.lacks_energy == then.lacks_energy &&
                          std::ranges::equal(basis(now), basis(then), [](double first, double second) {
                              return std::abs(first - second) <= most_change_of_basis;
                          });
    const Real figure = figure_of(now);
    const Real earlier = figure_of(then);
    if (!is_whole(report.period) || !is_whole(*report.year_before) || !is_alike || !figure || !(earlier > 0))
        return std::nullopt;
    return *figure / *earlier - 1;
}

}  // namespace sjoule
