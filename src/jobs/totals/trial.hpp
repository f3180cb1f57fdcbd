#pragma once

#include <map>

#include "jobs/totals/period.hpp"

// The analysis of a site's randomised trial of slowing. docs/saving-trial.md has the method.
namespace sjoule {

// With fewer in either arm, the spread of the jobs is too little known for an interval.
constexpr std::int64_t least_jobs_in_an_arm = 20;

struct TrialArmCounts {
    std::int64_t jobs = 0;
    std::int64_t slowed = 0;
    std::int64_t failed = 0;
    std::int64_t timed_out = 0;
    // Each job is in one of these four.
    std::int64_t unfinished = 0;
    std::int64_t unread = 0;     // Some of its energy is unknown.
    std::int64_t unmatched = 0;  // The other arm has no job like it.
    std::int64_t compared = 0;
};

// As a share of the figure at full speed, with its 95% confidence interval.
struct TrialEffect {
    double share = 0;
    double low = 0;
    double high = 0;
};

struct TrialReport {
    TrialArmCounts control;
    TrialArmCounts treated;
    // These three are of the jobs that were compared.
    std::int64_t strata = 0;
    std::int64_t jobs_by_work = 0;
    std::int64_t jobs_without_node_meter = 0;
    // Both are unknown with too few jobs.
    std::optional<TrialEffect> saving;
    std::optional<TrialEffect> slowdown;
};

// Every job counts in the arm that it was given, whether it was slowed or not and however it ended.
class TrialAnalysis {
public:
    // It takes the jobs that started in the period, since slowing changes when a job ends.
    explicit TrialAnalysis(const Period& period = {}) : period_{period} {}

    void add(const JobRecord& job);
    [[nodiscard]] TrialReport finish() const;

    struct Run {
        bool is_treated = false;
        bool has_node_meter = false;
        double joules = 0;
        double seconds = 0;
        double units = 0;  // 0 if it reported none.
    };

private:
    // Only what is settled before a job gets its arm. The hub changes the time limit, so that is left out.
    using Likeness = std::tuple<Text, Text, Text, Text, Count, Count, Count>;

    Period period_;
    TrialReport counts_;
    std::map<Likeness, std::vector<Run>> strata_;
};

}  // namespace sjoule
