#include "jobs/totals/usage.hpp"

#include <algorithm>
#include <map>

#include "core/model/text.hpp"

namespace sjoule {
namespace {

std::string_view name_in(Grouping grouping, const JobSummary& job) {
    if (grouping == Grouping::account) return view_of(job.account);
    return view_of(grouping == Grouping::user ? job.user : job.partition);
}

}  // namespace

UsageTotals::UsageTotals(Grouping grouping, const Period& period, TimeZone zone, const SiteSettings& site,
                         IntensitySeries grid)
    : period_{period},
      divider_{std::move(zone), std::move(grid)},
      unit_{named<CalendarUnit>(calendar_unit_names, name_of(grouping))},
      report_{grouping, {}, site, {}, {}} {}

void UsageTotals::add(const JobSummary& job) {
    const auto portion = portion_in(period_, job);
    if (!portion) return;
    if (portion->span) extend(seen_, *portion->span);
    if (unit_) {
        add_by_time(job, *portion);
    } else {
        by_name_[name_in(report_.grouping, job)].add(job, portion->share, divider_.carbon_share(job, *portion));
    }
}

// A job can be in several of these groups and is once in the total, which therefore cannot be summed from them.
void UsageTotals::add_by_time(const JobSummary& job, const Portion& portion) {
    Tally inside;
    inside.add(job, portion.share, divider_.carbon_share(job, portion));
    report_.total.add(inside);
    if (!portion.span) {
        by_name_[""].add(inside);
        return;
    }
    for (const auto& [key, share, carbon_share] : divider_.divide(job, *portion.span, *unit_))
        by_time_[key].add(inside, share, carbon_share);
}

UsageReport UsageTotals::finish() && {
    auto& groups = report_.groups;
    for (const auto& [key, tally] : std::map<std::int64_t, Tally>{by_time_.begin(), by_time_.end()}) {
        groups.push_back({calendar_label(*unit_, key), tally});
    }
    for (const auto& [name, tally] : by_name_) groups.push_back({known_text(name), tally});
    if (!unit_) {
        std::sort(groups.begin(), groups.end(), [](const UsageGroup& a, const UsageGroup& b) {
            return uses_more(a.tally, b.tally) || (!uses_more(b.tally, a.tally) && a.name < b.name);
        });
        for (const UsageGroup& group : groups) report_.total.add(group.tally);
    }
    report_.covers = report_period(period_, seen_, divider_.zone());
    return std::move(report_);
}

bool uses_more(const Tally& first, const Tally& second) {
    const auto size = [](const Tally& tally) {
        return std::tuple{tally.joules.value(), tally.core_hours.value(), tally.jobs};
    };
    return size(first) > size(second);
}

}  // namespace sjoule
