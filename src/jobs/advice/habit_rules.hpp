#pragma once

#include "jobs/advice/level.hpp"
#include "jobs/advice/user_record.hpp"
#include "jobs/advice/wording.hpp"

namespace sjoule::rules {

struct Pattern {
    Message message;
    Level level = Level::attention;
    JobGroup group;
    double weight = 0;  // Orders one level's habits.
};

using MaybePattern = std::optional<Pattern>;
using HabitCheck = MaybePattern(UserRecord& user, const SiteRule& rule, std::chrono::seconds window);

struct HabitRule {
    RuleSpec spec;
    HabitCheck* check;
};

const std::vector<HabitRule>& habit_rules();

HabitCheck over_asked_memory, over_asked_time, over_asked_cpus, over_asked_gpus;

RuleSpec slurm_load_spec();
// A user's jobs and steps together.
std::int64_t load_of(const UserRecord& user);
Pattern slurm_load(UserRecord& user, const SiteRule& rule, std::chrono::seconds window, std::int64_t load_of_all);

}  // namespace sjoule::rules
