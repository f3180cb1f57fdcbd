#include "jobs/advice/following.hpp"

#include "jobs/advice/case.hpp"
#include "jobs/advice/habits.hpp"

namespace sjoule::test {
namespace {

Demand demand_seen(const TrueJob& job, std::string_view options, bool is_accounted) {
    Demand demand;
    demand.node_bytes = job.needed_mib * bytes_per_mib;
    demand.is_sampled = is_accounted;
    if (is_accounted) {
        demand.step_tasks = job.script.of("--ntasks");
    } else {
        demand.options = options;
        demand.threads_per_core = 1;
        demand.rms_cpus = std::sqrt(job.mean_of_power(2));
    }
    return demand;
}

double cpu_efficiency_of(const TrueJob& job) { return job.mean_of_power(1) / static_cast<double>(job.script.cpus()); }

// Each piece alone, and all of them together. Gives the number that had a line.
int expect_safe_to_follow(const TrueJob& job, const std::vector<std::string>& texts) {
    Script with_all = job.script;
    int lines = 0;
    for (const std::string& text : texts) {
        Script with_one = job.script;
        if (!with_one.follow(text)) continue;
        job.expect_unharmed_by(with_one, text);
        with_all.follow(text);
        ++lines;
    }
    if (lines > 1) job.expect_unharmed_by(with_all, testing::PrintToString(texts));
    return lines;
}

TEST(FollowingAdvice, AJobNeitherFailsNorSlowsMuchAndHoldsLess) {
    TrueJobs jobs;
    int lines = 0;
    for (int round = 0; round < 3000 && !HasFailure(); ++round) {
        const TrueJob job = jobs.job(jobs.script(), 2);
        const std::string options = job.script.recorded();
        Case seen;
        seen.job.elapsed_seconds = 60 * job.minutes();
        seen.cpus(job.script.cpus(), cpu_efficiency_of(job)).limit(60 * job.script.of("--time"));
        seen.job.used.memory.allocated_bytes = job.script.mib() * bytes_per_mib;
        if (round % 3 == 0) seen.accounted();
        seen.facts.demand = demand_seen(job, options, round % 3 == 0);
        // Its line is only for a job that its owner knows to be steady.
        seen.settings.rules["cpu-half"].enabled = false;
        std::vector<std::string> texts;
        for (const Advice& advice : seen.advice()) texts.push_back(advice.text);
        lines += expect_safe_to_follow(job, texts);
    }
    EXPECT_GT(lines, 4000);
}

JobSummary summary_seen(const TrueJob& job, std::string_view name, const Demand& demand) {
    JobSummary summary;
    summary.name = name;
    summary.state = JobState::completed;
    summary.elapsed_seconds = 60 * job.minutes();
    summary.time.limit_seconds = 60 * job.script.of("--time");
    summary.node_count = summary.numbered_steps = 1;
    summary.cpus = job.script.cpus();
    summary.gpu_count = 0;
    summary.used.cpu.efficiency = cpu_efficiency_of(job);
    summary.used.memory.allocated_bytes = job.script.mib() * bytes_per_mib;
    summary.demand = demand;
    return summary;
}

TEST(FollowingHabits, NoLineIsUnderAnyJobThatItIsFor) {
    TrueJobs jobs;
    int lines = 0;
    for (int round = 0; round < 400 && !HasFailure(); ++round) {
        const std::array scripts{jobs.script(), jobs.script(), jobs.script()};
        const std::array<std::string, 3> names{"align", "sort", "plot"};
        std::vector<std::pair<std::string, TrueJob>> all;
        HabitFinder finder{{}};
        for (std::int64_t left = jobs.between(5, 20); left > 0; --left) {
            const auto kind = static_cast<std::size_t>(jobs.between(0, round % 3));
            const TrueJob& job = all.emplace_back(names.at(kind), jobs.job(scripts.at(kind), 12)).second;
            const std::string options = job.script.recorded();
            JobSummary summary = summary_seen(job, names.at(kind), demand_seen(job, options, round % 4 == 0));
            if (jobs.between(1, 30) == 1) summary.demand.node_bytes.reset();
            finder.add(summary);
        }
        const std::vector<Habit> habits = std::move(finder).finish(false);
        for (const auto& [name, job] : all) {
            std::vector<std::string> texts;
            for (const Habit& habit : habits) {
                const bool is_for_others = contains(habit.text, " named \"") && !contains(habit.text, '"' + name + '"');
                if (!is_for_others) texts.push_back(habit.text);
            }
            lines += expect_safe_to_follow(job, texts);
        }
    }
    EXPECT_GT(lines, 3000);
}

}  // namespace
}  // namespace sjoule::test
