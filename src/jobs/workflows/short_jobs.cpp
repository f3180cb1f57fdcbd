#include "jobs/workflows/short_jobs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "core/model/quantities.hpp"
#include "core/model/text.hpp"
#include "jobs/advice/phrases.hpp"
#include "jobs/advice/rule.hpp"
#include "jobs/advice/wording.hpp"

namespace sjoule {
namespace {

// CSC's guidance for workflows asks for jobs of at least this length.
constexpr double good_job_seconds = 30 * 60;
// Below this, starting a job takes Slurm about as long as the job's work takes.
constexpr double tiny_job_seconds = 60;
constexpr std::int64_t least_tiny_jobs = 20;
// Most partitions allow a day.
constexpr std::int64_t longest_group_limit_seconds = 86400;

// A longer list would bury the rest of the report.
constexpr std::size_t most_named_rules = 3;

struct ShortRule {
    const TaskRow* task = nullptr;
    ShortJobs jobs;

    [[nodiscard]] double mean_seconds() const { return jobs.seconds / rules::as_real(jobs.count); }
};

using ShortRules = std::span<const ShortRule>;

std::int64_t group_size_of(const TaskRow& task, const ShortJobs& jobs) {
    const double mean_seconds = std::max(jobs.seconds / rules::as_real(jobs.count), 1.0);
    std::int64_t size = std::min<std::int64_t>(std::llround(std::ceil(good_job_seconds / mean_seconds)), jobs.count);
    // Snakemake adds up the time limits of a group's jobs.
    const Count limit = task.suggested.time_seconds ? task.suggested.time_seconds : task.limit_seconds;
    if (task.engine == Engine::snakemake && limit > 0) size = std::min(size, longest_group_limit_seconds / *limit);
    return std::max<std::int64_t>(size, 2);
}

// Each engine needs more than its one setting to be safe, so the line is for the settings that sjoule writes.
void group_in_snakemake(rules::Message& message, const TaskRow& task) {
    message.remedy = fmt::format(
        "Let Snakemake run several in each Slurm job, as with --groups {0}={0}_group and --group-components "
        "{0}_group={1}. "
        "By themselves, those options add up the CPUs and memory of a group's jobs.",
        printable(*task.name), *task.group_size);
    message.instruction =
        "For a profile that has them, and that runs a group's jobs in turn, run sjoule workflow again with these "
        "options.";
    message.line = "--format snakemake --group";
}

void group_in_nextflow(rules::Message& message, const TaskRow& task) {
    message.remedy = fmt::format(
        "Give each task several inputs, as with collate({}) on the process's channel. If you cannot change the "
        "pipeline, "
        "Nextflow 24.04 and later can submit the tasks together, with the directive array.",
        *task.group_size);
    message.instruction = "For settings that have it, run sjoule workflow again with these options.";
    message.line = "--format nextflow --group";
}

// They are all of one engine.
rules::Message grouping_message(ShortRules all) {
    const ShortRules named = all.first(std::min(all.size(), most_named_rules));
    rules::Message message{"", "Slurm schedules and records each one, and many of them slow it for everyone.", ""};
    for (const ShortRule& rule : named) {
        add_sentence(message.evidence,
                     fmt::format("{} of {} ran for {} on average.", counted(rule.jobs.count, "short job"),
                                 printable(*rule.task->name), rules::rough_duration(rule.mean_seconds())));
    }
    if (all.size() > named.size()) {
        add_sentence(message.evidence,
                     fmt::format("The same holds for {} more, which have a group_size in JSON and CSV.",
                                 all.size() - named.size()));
    }
    const TaskRow& first = *named.front().task;
    if (first.engine == Engine::snakemake) {
        group_in_snakemake(message, first);
    } else if (first.engine == Engine::nextflow) {
        group_in_nextflow(message, first);
    } else if (first.engine == Engine::submitit) {
        message.remedy =
            fmt::format("Put {} calls in each job, with submitit.helpers.FunctionSequence.", *first.group_size);
    } else {
        message.remedy =
            fmt::format("Run {} of them in each job, with a loop, GNU Parallel or HyperQueue.", *first.group_size);
    }
    return message;
}

}  // namespace

void advise_on_short_jobs(WorkflowReport& report, const std::vector<ShortJobs>& short_jobs,
                          const AdviceSettings& settings) {
    constexpr const char* id = "many-short-jobs";
    const rules::SiteRule rule{id, settings};
    if (!rule.settings().enabled) return;
    std::int64_t in_run = 0;
    for (const ShortJobs& jobs : short_jobs) in_run += jobs.count;
    const bool loads_slurm = rules::grade(in_run, rule) != rules::Level::fine;
    std::map<std::optional<Engine>, std::vector<ShortRule>> by_engine;
    for (std::size_t i = 0; i < report.tasks.size(); ++i) {
        TaskRow& task = report.tasks[i];
        const ShortJobs& jobs = short_jobs.at(i);
        const bool are_many = loads_slurm && rules::as_real(jobs.count) >= rule["attention"] / 10;
        const bool are_tiny =
            jobs.count >= least_tiny_jobs && jobs.seconds < tiny_job_seconds * rules::as_real(jobs.count);
        // A group of jobs that are mostly long would be very long.
        const bool are_most =
            10 * jobs.count >= 9 * (task.sums.tally.jobs_that_ran - task.sums.failed - task.sums.unfinished);
        if (!task.name || (task.engine && task.name->starts_with(group_prefix)) || jobs.count < 2 || !are_most ||
            (!are_many && !are_tiny))
            continue;
        task.group_size = group_size_of(task, jobs);
        by_engine[task.engine].push_back({&task, jobs});
    }
    for (auto& [engine, found] : by_engine) {
        std::ranges::stable_sort(found, {},
                                 [](const ShortRule& each) { return std::pair{-each.jobs.count, each.jobs.seconds}; });
        report.advice.push_back(
            {id, rules::compose(grouping_message(found), rule.settings(), view_of(report.run.user), "")});
    }
}

}  // namespace sjoule
