#pragma once

#include "core/model/site.hpp"
#include "jobs/totals/tally_divider.hpp"

namespace sjoule {

enum class Grouping : std::uint8_t { account, user, partition, month, weekday, hour };

constexpr std::array<std::string_view, 6> grouping_names{"account", "user", "partition", "month", "weekday", "hour"};
constexpr const auto& names_of(Grouping) { return grouping_names; }

struct UsageGroup {
    Text name;  // For times: "2026-01", "Monday", "14".
    Tally tally;
};

struct UsageReport {
    Grouping grouping = Grouping::account;
    ReportPeriod covers;
    SiteSettings site;
    std::vector<UsageGroup> groups;  // Times in order, with the unknown last. Others by energy, then core-hours.
    Tally total;
    std::string selection{};  // A sentence on whose jobs these are, if they are not all that were asked for.
};

// A job counts in proportion to its time in the period and in each month, weekday or hour.
class UsageTotals {
public:
    UsageTotals(Grouping grouping, const Period& period, TimeZone zone, const SiteSettings& site,
                IntensitySeries grid = {});

    void add(const JobSummary& job);
    UsageReport finish() &&;

private:
    void add_by_time(const JobSummary& job, const Portion& portion);

    Period period_;
    Period seen_;
    TallyDivider divider_;
    std::optional<CalendarUnit> unit_;  // Set if the grouping is a unit of time.
    ByName<Tally> by_name_;
    std::unordered_map<std::int64_t, Tally> by_time_;
    UsageReport report_;
};

// The order of groups that are not times.
bool uses_more(const Tally& first, const Tally& second);

}  // namespace sjoule
