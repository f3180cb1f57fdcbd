#pragma once

#include <map>

#include "core/model/site.hpp"
#include "jobs/totals/budget.hpp"
#include "jobs/totals/tally_divider.hpp"

namespace sjoule {

// A partition, a user, or one user's jobs of one name.
struct WasteSource {
    Text name;
    Text user;       // For a job name.
    Text worst_job;  // Likewise: the id of the job that wasted most.
    std::int64_t jobs = 0;
    double joules = 0;
    double wasted_joules = 0;
    WasteCause main_cause = WasteCause::idle_cpus;
    double judged_joules = 0;  // Of its jobs whose waste is known.
    Count worst_attempt{};     // The worst job's restart count, if it was requeued.
};

struct ProjectReport {
    std::string account;  // Empty for the jobs whose account is unknown.
    Tally total;
    std::int64_t failed_jobs = 0;
    std::int64_t undated_jobs = 0;  // Those that ran, and are in no trend for lack of times.
    std::vector<Tally> trend;       // One for each of ProjectReports::trend_labels.
    // The few that wasted most.
    std::vector<WasteSource> waste_by_partition;
    std::vector<WasteSource> waste_by_user;
    std::vector<WasteSource> waste_by_job;
    std::int64_t jobs_with_people = 0;  // How many jobs the last two were chosen from.
    Text only_jobs_of;                  // Whose jobs these are, if they are not all of the project's users'.
    bool filtered = false;              // Some of its jobs were left out by their partition, state or efficiency.

    [[nodiscard]] bool is_whole() const { return !only_jobs_of && !filtered; }
};

struct ProjectReports {
    std::string cluster;
    std::string selection;  // A sentence on filters, or on whose jobs these are. May be empty.
    WallTime made;

    ReportPeriod covers;
    SiteSettings site;
    CalendarUnit trend_unit = CalendarUnit::month;
    std::vector<std::string> trend_labels;
    std::optional<Tally> cluster_total;
    std::vector<Tally> cluster_trend;     // Empty if the cluster's jobs are not known.
    std::vector<ProjectReport> projects;  // By energy, then core-hours.
    std::vector<BudgetStatus> budgets{};  // Also of projects in which the asker sees no job.
};

class ProjectTotals {
public:
    ProjectTotals(const Period& period, TimeZone zone, SiteSettings site, IntensitySeries grid = {});

    // Every job of the period, those of the projects too.
    void add_to_cluster(const JobSummary& job);
    // Without `with_people`, nothing of the job's user, id or name is kept.
    void add(const JobSummary& job, bool with_people);
    ProjectReports finish() &&;

private:
    static constexpr std::array trend_units{CalendarUnit::day, CalendarUnit::week, CalendarUnit::month,
                                            CalendarUnit::year};

    // Which unit suits is known only at the end, so each is kept until the jobs span too long for it.
    struct Timeline {
        Tally total;
        std::array<std::map<std::int64_t, Tally>, trend_units.size()> by_unit;
    };

    struct Waste {
        std::int64_t jobs = 0;
        double joules = 0;
        double judged_joules = 0;
        CauseJoules by_cause{};
        double worst_joules = 0;
        JobId worst_job;
        Count worst_attempt;

        void add(const JobSummary& job, const Tally& inside);
    };

    struct Project {
        Timeline timeline;
        std::int64_t failed_jobs = 0;
        std::int64_t undated_jobs = 0;
        std::int64_t jobs_with_people = 0;
        ByName<Waste> by_partition;
        ByName<Waste> by_user;
        ByName<ByName<Waste>> by_user_and_name;
    };

    Tally add_to(Timeline& timeline, const JobSummary& job, const Portion& portion);
    [[nodiscard]] std::vector<Tally> trend_of(const Timeline& timeline, const std::vector<std::int64_t>& keys) const;
    static WasteSource source_of(std::string_view name, const Waste& waste);
    static void find_waste(Project& project, ProjectReport& report);

    Period period_;
    Period seen_;
    TallyDivider divider_;
    SiteSettings site_;
    std::size_t finest_unit_ = 0;
    std::optional<Timeline> cluster_;
    ByName<Project> projects_;
};

}  // namespace sjoule
