#pragma once

#include <map>

#include "core/model/site.hpp"
#include "jobs/totals/grouping.hpp"
#include "jobs/totals/hardware.hpp"
#include "jobs/totals/job_group.hpp"
#include "jobs/totals/tally_divider.hpp"
#include "jobs/totals/trial.hpp"

namespace sjoule {

struct UsageGroup {
    Text name;  // For times: "2026", "2026-01", "Monday", "14".
    Tally tally;
    Text second_name{};
};

struct UsageReport {
    Grouping grouping = Grouping::account;
    ReportPeriod covers;
    SiteSettings site;
    // By the first key and then the second. Times are in order, with the unknown last. Others go by energy, then
    // core-hours.
    std::vector<UsageGroup> groups;
    Tally total;
    std::string selection{};  // A sentence on whose jobs these are, if they are not all that were asked for.
    std::optional<Grouping> second_grouping{};
    std::string intensity_source{};
    HardwareUsed hardware{};             // Only if it was asked for.
    std::optional<TrialReport> trial{};  // Likewise.
};

// A job counts in proportion to its time in the period and in each unit of time, and to its part on each node.
class UsageTotals {
public:
    UsageTotals(Groupings by, const Period& period, TimeZone zone, const SiteSettings& site, IntensitySeries grid = {});

    // Where jobs are grouped by node, their parts on other nodes than these are left out. They must be sorted.
    void keep_only_nodes(std::vector<std::string> nodes) { only_nodes_ = std::move(nodes); }
    void set_usual_cluster(std::string cluster) { usual_cluster_ = std::move(cluster); }

    void add(const JobSummary& job);
    // Whether the jobs of a group tell all that it groups by.
    [[nodiscard]] bool can_take_groups() const;
    // Whether jobs within the span are whole in the period, and in one of each unit of time.
    bool takes_whole(const TimeSpan& span);
    // Its span must be within one that takes_whole() has just accepted.
    void add(const JobGroup& group);
    UsageReport finish() &&;

private:
    // Each is a calendar's key, or the place of a name in `names_`. An absent second key is 0.
    using Keys = std::array<std::int64_t, 2>;

    struct Slice {
        Keys keys{};
        double share = 1;
        double carbon_share = 1;
        Real price{};
    };

    struct KeysHash {
        std::size_t operator()(const Keys& keys) const {
            return static_cast<std::size_t>(keys[0] * 1'000'003 + keys[1]);
        }
    };

    std::int64_t key_of(std::string_view name);
    std::int64_t key_of(Grouping grouping, const JobSummary& job);
    std::int64_t key_of(std::size_t level, const JobGroup& group);
    void divide_by_time(const JobSummary& job, const TimeSpan& span);
    void divide_by_two_times(const JobSummary& job, const TimeSpan& span);
    void add_by_node(const JobSummary& job, const Portion& portion, double carbon_share, Real price);
    void add_slices(const Tally& part);
    [[nodiscard]] Text label_of(std::size_t level, std::int64_t key) const;

    Groupings by_;
    Period period_;
    Period seen_;
    TallyDivider divider_;
    std::array<std::optional<CalendarUnit>, 2> units_;  // Set for a key that is a unit of time.
    Keys time_keys_{};                                  // Of the span that takes_whole() accepted last.
    std::vector<std::string> only_nodes_;
    std::string usual_cluster_;
    ByName<std::optional<std::int64_t>> places_;
    std::vector<std::string> names_;
    std::vector<Slice> slices_;  // Of the job that is being added.
    std::unordered_map<Keys, Tally, KeysHash> groups_;
    UsageReport report_;
};

// The order of groups that are not times.
bool uses_more(const Tally& first, const Tally& second);

}  // namespace sjoule
