#include "jobs/advice/habit_rules.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/model/quantities.hpp"
#include "core/model/text.hpp"
#include "jobs/advice/burdens.hpp"
#include "jobs/advice/job_rules.hpp"
#include "jobs/advice/phrases.hpp"
#include "jobs/advice/requests.hpp"

namespace sjoule::rules {
namespace {

using Window = std::chrono::seconds;

// Within a level, what hurts everyone comes first, and then what wastes most.
constexpr double flood_weight = 2;
constexpr double failure_weight = 1;

std::string in_words(Window window) {
    constexpr std::int64_t day = 86400;
    return window.count() % day == 0 ? counted(window.count() / day, "day") : rough_duration(to_seconds(window));
}

// Says so only where the window leaves some jobs out.
std::string within(const JobGroup& busiest, const JobStarts& starts, Window window) {
    return busiest.jobs < starts.all().jobs ? " within " + in_words(window) : "";
}

std::string flood_cost(Level level) {
    return level == Level::harmful ? "Slurm schedules and records each one, and so many slow it for everyone."
                                   : "Slurm schedules and records each one, and thousands would slow it for everyone.";
}

MaybePattern many_short_jobs(UserRecord& user, const SiteRule& rule, Window window) {
    const JobGroup flood = user.short_jobs.busiest(window, JobStarts::By::jobs);
    const Level level = grade(flood.jobs, rule);
    if (level == Level::fine) return std::nullopt;
    // Slurm records whole seconds, and starting a task takes a moment.
    const double packed_seconds = 1.05 * std::max(flood.seconds, as_real(flood.jobs));
    const double most_seconds = seconds_per_hour * std::max(rule["pack_hours"], 0.25);
    const std::int64_t packs = std::llround(std::ceil(packed_seconds / most_seconds));
    if (packs >= flood.jobs) return std::nullopt;
    const std::int64_t pack_seconds = round_up_seconds(packed_seconds / as_real(packs));
    const std::string each = rough_duration(flood.seconds / as_real(flood.jobs));
    Pattern pattern{
        {fmt::format("{} ran for {} on average{}.", counted(flood.jobs, "short job"), each,
                     flood.jobs < user.short_jobs.all().jobs ? ", all within " + in_words(window) : ""),
         flood_cost(level),
         fmt::format("Instead, pack these {} of {} into {} of {}, with a loop, GNU Parallel or HyperQueue.",
                     counted(flood.jobs, "task"), each, counted(packs, "job"), rough_duration(as_real(pack_seconds))),
         fmt::format("#SBATCH {}--time={}", packs > 1 ? fmt::format("--array=1-{} ", packs) : "",
                     time_value(seconds_to_ask(packed_seconds / as_real(packs)))),
         "Put the line below in the script that packs them, to replace any options of the same names."},
        level,
        flood,
        flood_weight + as_real(flood.jobs)};
    if (user.short_jobs_differ) {
        pattern.message.line.clear();
        pattern.message.instruction = "They differ in size, so pack only those of the same size together.";
    }
    return pattern;
}

MaybePattern many_steps_across_jobs(UserRecord& user, const SiteRule& rule, Window window) {
    const JobGroup flood = user.step_heavy_jobs.busiest(window, JobStarts::By::steps);
    const std::int64_t steps = flood.steps.value_or(0);
    const Level level = grade(steps, rule);
    if (level == Level::fine) return std::nullopt;
    return Pattern{{fmt::format("{} started {} with srun{}.", counted(flood.jobs, "job"), counted(steps, "step"),
                                within(flood, user.step_heavy_jobs, window)),
                    flood_cost(level),
                    "Run programs that need no MPI without srun, or hand them to HyperQueue, Flux or the program's "
                    "own farming mode, which take one step a job.",
                    ""},
                   level,
                   flood,
                   flood_weight + as_real(steps)};
}

std::string failure_remedy(const Failures& failures) {
    if (2 * failures.out_of_memory > failures.group.jobs) {
        return "Give one of them 1.5 times the memory, and wait until it completes before you submit the rest.";
    }
    if (2 * failures.timed_out > failures.group.jobs) {
        return "Unless they carry on from checkpoints, time one whole run and ask for 1.5 times that.";
    }
    return "Read the output of one, and wait until one job completes before you submit the rest.";
}

MaybePattern repeated_failures(UserRecord& user, const SiteRule& rule, Window) {
    const Failures& failures = user.failures;
    const std::int64_t failed = failures.group.jobs;
    const Level level = grade(failed, rule);
    if (level == Level::fine || as_real(failed) < rule["share"] * as_real(failures.ended_jobs)) return std::nullopt;
    std::vector<std::string> kinds;
    for (const auto& [count, kind] :
         {std::pair{failed - failures.out_of_memory - failures.timed_out, "with an error"},
          std::pair{failures.out_of_memory, "out of memory"}, std::pair{failures.timed_out, "at the time limit"}}) {
        if (count > 0) kinds.push_back(fmt::format("{} {}", count == failed ? "all" : format_count(count), kind));
    }
    std::vector<std::string> costs;
    if (failures.core_seconds > 0) costs.push_back(unit_hours(failures.core_seconds, "core"));
    if (failures.jobs_with_energy == failed && failures.joules >= 1) {
        costs.push_back("about " + energy_amount(failures.joules));
    }
    return Pattern{
        {fmt::format("{} of {} failed: {}.", format_count(failed), counted(failures.ended_jobs, "job"),
                     fmt::join(kinds, ", ")),
         costs.empty() ? "" : fmt::format("They took {}.", fmt::join(costs, " and ")), failure_remedy(failures), ""},
        level,
        failures.group,
        failure_weight + as_real(failed) / as_real(failures.ended_jobs)};
}

MaybePattern burden_across_jobs(Burden burden, UserRecord& user, const SiteRule& rule, Window window) {
    const auto [group, amount] = user.burdens.at(index_of(burden)).heaviest(window);
    const Level level = grade(amount, rule);
    if (level == Level::fine) return std::nullopt;
    const BurdenRule& words = rule_for(burden);
    const bool may_repeat = burden == Burden::files && group.jobs > 1;
    return Pattern{{fmt::format("{} {}{}{}.", counted(group.jobs, "job"),
                                fmt::format(fmt::runtime(words.evidence), format_count(amount)),
                                group.jobs > 1 ? " within " + in_words(window) : "",
                                may_repeat ? ", counting a file once for each job" : ""),
                    std::string{words.cost}, std::string{words.remedy}, std::string{words.line}},
                   level,
                   group,
                   flood_weight + as_real(amount) / std::max(rule["attention"], 1.0)};
}

template <Burden burden>
HabitRule burden_habit_rule() {
    return {rule_for(burden).spec, [](UserRecord& user, const SiteRule& rule, Window window) {
                return burden_across_jobs(burden, user, rule, window);
            }};
}

}  // namespace

const std::vector<HabitRule>& habit_rules() {
    static const std::vector<Threshold> habitual{{"least_jobs", 5, any_amount}, {"share", 0.5}};
    static const std::vector<HabitRule> table{
        {{"many-short-jobs",
          {{"attention", 100, any_amount},
           {"harmful", 2000, any_amount},
           {"short_minutes", 15, any_amount},
           {"pack_hours", 4, 1000}}},
         many_short_jobs},
        {many_steps_spec(), many_steps_across_jobs},
        {{"repeated-failures", {{"attention", 5, any_amount}, {"harmful", 2000, any_amount}, {"share", 0.3}}},
         repeated_failures},
        {{"over-asked-memory", habitual}, over_asked_memory},
        {{"over-asked-time", habitual}, over_asked_time},
        {{"over-asked-cpus", habitual}, over_asked_cpus},
        {{"over-asked-gpus", habitual}, over_asked_gpus},
        burden_habit_rule<Burden::files>(),
        burden_habit_rule<Burden::repeated_opens>(),
        burden_habit_rule<Burden::small_transfers>(),
        burden_habit_rule<Burden::locks>(),
        burden_habit_rule<Burden::python_opens>(),
        burden_habit_rule<Burden::slurm_queries>(),
    };
    return table;
}

RuleSpec slurm_load_spec() { return {"slurm-load", {{"attention", 100, any_amount}, {"harmful", 2000, any_amount}}}; }

std::int64_t load_of(const UserRecord& user) {
    return user.all_jobs.all().jobs + user.all_jobs.all().steps.value_or(0);
}

Pattern slurm_load(UserRecord& user, const SiteRule& rule, Window window, std::int64_t load_of_all) {
    const JobGroup& all = user.all_jobs.all();
    const auto size = [](const JobGroup& group) {
        return counted(group.jobs, "job") + (group.steps ? " and " + counted(*group.steps, "step") : "");
    };
    std::string evidence = fmt::format("Ran {}, {} of the load on Slurm in these records.", size(all),
                                       percent(as_real(load_of(user)) / as_real(load_of_all)));
    const JobGroup busiest = user.all_jobs.busiest(window, JobStarts::By::both);
    if (busiest.jobs < all.jobs) {
        add_sentence(evidence, fmt::format("The most within {} was {}.", in_words(window), size(busiest)));
    }
    return {{std::move(evidence), "", "", ""},
            grade(std::max(busiest.jobs, busiest.steps.value_or(0)), rule),
            all,
            as_real(load_of(user))};
}

}  // namespace sjoule::rules
