#include "jobs/advice/habits.hpp"

#include <algorithm>

#include "core/model/erased.hpp"
#include "core/model/ranges.hpp"
#include "jobs/advice/habit_rules.hpp"

namespace sjoule {
namespace {

using namespace rules;

using Users = std::map<std::string, UserRecord, std::less<>>;

Habit habit_of(std::string_view id, const std::string& user, const Pattern& pattern, const SiteRule& rule) {
    return {std::string{id},
            compose(pattern.message, rule.settings(), user, pattern.group.account),
            std::string{level_names.at(index_of(pattern.level))},
            user,
            pattern.group.account,
            pattern.group.jobs,
            pattern.group.steps.value_or(unknown_steps)};
}

std::vector<Habit> worst_first(Users& users, const AdviceSettings& settings) {
    std::vector<std::pair<std::pair<Level, double>, Habit>> found;
    for (const HabitRule& rule : habit_rules()) {
        const SiteRule site{rule.spec.id, settings};
        if (!site.settings().enabled) continue;
        for (auto& [name, user] : users) {
            if (const MaybePattern pattern = rule.check(user, site, settings.window)) {
                found.emplace_back(std::pair{pattern->level, pattern->weight},
                                   habit_of(rule.spec.id, name, *pattern, site));
            }
        }
    }
    std::stable_sort(found.begin(), found.end(), [](const auto& a, const auto& b) { return a.first > b.first; });
    return to_vector(found, [](auto& ranked) { return std::move(ranked.second); });
}

void add_heaviest_users(Users& users, const AdviceSettings& settings, std::vector<Habit>& habits) {
    constexpr std::size_t most_ranked = 10;
    const std::string_view id = slurm_load_spec().id;
    const SiteRule site{id, settings};
    std::vector<Users::value_type*> ranked;
    std::int64_t load_of_all = 0;
    for (auto& entry : users) {
        load_of_all += load_of(entry.second);
        // Jobs with no known owner may be anyone's.
        if (!entry.first.empty()) ranked.push_back(&entry);
    }
    if (ranked.size() < 2 || !site.settings().enabled) return;
    std::stable_sort(ranked.begin(), ranked.end(),
                     [](const auto* a, const auto* b) { return load_of(a->second) > load_of(b->second); });
    ranked.resize(std::min(ranked.size(), most_ranked));
    for (auto* entry : ranked) {
        habits.push_back(
            habit_of(id, entry->first, slurm_load(entry->second, site, settings.window, load_of_all), site));
    }
}

}  // namespace

void HabitFinder::add(const JobSummary& job) {
    // The erased jobs may be those of many people.
    if (!job.ran || is_erased(job)) return;
    const std::string number = !job.user && job.uid ? std::to_string(*job.uid) : "";
    const std::string_view name = job.user ? *job.user : number;
    auto user = users_.find(name);
    if (user == users_.end()) user = users_.try_emplace(std::string{name}).first;
    user->second.add(job, criteria_);
}

std::vector<Habit> HabitFinder::finish(bool rank_load) && {
    std::vector<Habit> habits = worst_first(users_, settings_);
    if (rank_load) add_heaviest_users(users_, settings_, habits);
    return habits;
}

}  // namespace sjoule
