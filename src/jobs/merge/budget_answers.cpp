#include "jobs/merge/budget_answers.hpp"

#include <algorithm>
#include <map>

#include "jobs/totals/ratios.hpp"
#include "jobs/totals/recorded_time.hpp"
#include "jobs/totals/tally_divider.hpp"

namespace sjoule {
namespace {

// A cluster with no job in this long a time before a period was not known to the hub then.
constexpr std::chrono::days longest_quiet_time{60};

struct BudgetCount {
    BudgetStatus status;
    JobFilter filter;
    Tally tally{};
};

void take_use(BudgetStatus& status, const Tally& tally, double pue) {
    const bool is_carbon = status.unit == BudgetUnit::kg_co2e;
    if (tally.jobs_that_ran == 0) {
        status.used = 0;
    } else if (!is_carbon) {
        status.used = tally.kwh();
    } else if (tally.intensity.jobs > 0) {
        status.used = tally.intensity.weighted_sum * pue / 1000;
    }
    if (!status.used) return;
    status.is_estimate = tally.weakest_quality() == Quality::estimated || (is_carbon && tally.kwh_by_forecast > 0);
    status.is_lower_bound = status.records_since || status.has_gap || tally.is_short() ||
                            (is_carbon && mean_intensity(tally).basis < full_coverage);
}

bool cuts(const Period& period, const TimeSpan& span) {
    return !holds_whole(period, span) && span.to >= period.since && span.from < period.until;
}

bool has_gap_in(const std::vector<TimeSpan>& records, const TimeSpan& period) {
    return std::ranges::adjacent_find(records, [&](const TimeSpan& before, const TimeSpan& after) {
               return seconds_in_both({before.to, after.from}, period) > to_seconds(longest_lull);
           }) != records.end();
}

}  // namespace

std::vector<BudgetStatus> status_of_budgets(const JobSource& source, const std::vector<Budget>& budgets,
                                            const Period& asked, const TimeZone& zone, WallTime now) {
    std::multimap<std::string_view, BudgetCount> counts;
    JobFilter all;
    for (const Budget& budget : budgets) {
        const auto span = period_of(budget, asked, zone, now);
        if (!span) continue;
        JobFilter filter;
        filter.period = {span->from, span->to};
        const BudgetStatus status{budget.id(),
                                  budget.account,
                                  budget.unit,
                                  budget.allowance,
                                  span->from,
                                  span->to,
                                  report_period(filter.period, {}, zone).zone,
                                  now};
        counts.emplace(budget.account, BudgetCount{status, filter});
        extend(all.period, *span);
    }
    if (!all.period.since) return {};
    const WallTime earliest = *all.period.since;
    const TallyDivider divider{zone, source.intensities(), nullptr};
    std::optional<WallTime> first_job;
    RecordedTime recorded;
    // A group's jobs ended on one day, so its span hides no gap as long as a lull.
    const auto note_span = [&](const TimeSpan& span) {
        lower_to(first_job, {span.from});
        recorded.add(span);
    };
    const auto note_time = [&](const JobSummary& job) {
        if (const auto span = span_of(job)) note_span(*span);
    };
    const auto takes_whole = [&](const TimeSpan& span) {
        return std::ranges::none_of(counts, [&](const auto& each) { return cuts(each.second.filter.period, span); });
    };
    const auto add_group = [&](const JobGroup& group) {
        note_span(group.span);
        for (auto [each, end] = counts.equal_range(group.account); each != end; ++each) {
            if (holds_whole(each->second.filter.period, group.span)) each->second.tally.add(group.tally);
        }
    };
    source.scan_in_groups(all, {takes_whole, add_group}, [&](const JobSummary& job) {
        note_time(job);
        for (auto [each, end] = counts.equal_range(view_of(job.account)); each != end; ++each) {
            auto& [status, filter, tally] = each->second;
            const auto portion = filter.matches(job) ? portion_in(filter.period, job) : std::nullopt;
            if (portion) tally.add(job, portion->share, divider.carbon_share(job, *portion));
        }
    });
    if (first_job.value_or(now) > earliest) {
        all.period = {earliest - longest_quiet_time, earliest};
        source.scan_in_groups(
            all, {[](const TimeSpan&) { return true; }, [&](const JobGroup& group) { note_span(group.span); }},
            note_time);
    }
    const std::vector<TimeSpan> records = recorded.spans();
    std::vector<BudgetStatus> statuses;
    statuses.reserve(counts.size());
    for (auto& [account, count] : counts) {
        BudgetStatus& status = count.status;
        const WallTime first = first_job.value_or(now);
        if (first > status.since) status.records_since = first;
        status.has_gap = has_gap_in(records, {status.since, status.until});
        // With no record from the period, its use is unknown and not 0.
        if (!status.records_since || first < std::min(status.until, now))
            take_use(status, count.tally, source.site().settings.site.pue);
        statuses.push_back(std::move(status));
    }
    return statuses;
}

}  // namespace sjoule
