#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/model/job_summary.hpp"
#include "jobs/advice/user_record.hpp"

namespace sjoule {

constexpr std::int64_t unknown_steps = -1;

struct Habit {
    std::string id;
    std::string text;
    std::string level;    // "fine", "attention" or "harmful": the three of CSC's guidance for workflows.
    std::string user;     // Empty if unknown.
    std::string account;  // Empty if several.
    std::int64_t jobs;    // Those that show the habit.
    std::int64_t steps;   // Theirs, or `unknown_steps` if the records list none.
};

// Looks across jobs, which may come in any order, for each user's ways of working.
class HabitFinder {
public:
    explicit HabitFinder(const AdviceSettings& settings) : settings_{settings}, criteria_{settings} {}

    void add(const JobSummary& job);
    // Worst first. With `rank_load`, the users who load Slurm most follow.
    std::vector<Habit> finish(bool rank_load) &&;

private:
    AdviceSettings settings_;
    rules::JobCriteria criteria_;
    std::map<std::string, rules::UserRecord, std::less<>> users_;
};

}  // namespace sjoule
