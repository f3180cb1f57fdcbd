#include "jobs/workflows/short_jobs.hpp"

#include <fmt/core.h>

#include <algorithm>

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

bool can_be_pasted(std::string_view name) {
    constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:";
    return name.find_first_not_of(allowed) == std::string_view::npos;
}

// Snakemake runs a group's jobs side by side and adds up their requests, unless --cores makes it take them in turn.
void group_in_snakemake(rules::Message& message, const WorkflowReport& report, const TaskRow& task, std::int64_t size) {
    const Count limit = task.suggested.time_seconds ? task.suggested.time_seconds : task.limit_seconds;
    if (limit > 0) size = std::clamp<std::int64_t>(longest_group_limit_seconds / *limit, 2, size);
    message.remedy = fmt::format(
        "Let Snakemake run {} of them in each Slurm job. It adds up their time limits, so use the suggested requests "
        "too.",
        size);
    if (!report.hardware.most_cpus || !can_be_pasted(*task.name)) return;
    message.instruction = "With --cores, a group takes no more CPUs than the run's largest job did.";
    message.line = fmt::format("--groups {0}={0}_group --group-components {0}_group={1} --cores {2}", *task.name, size,
                               *report.hardware.most_cpus);
}

void group_in_nextflow(rules::Message& message, const TaskRow& task, std::int64_t size) {
    message.remedy = fmt::format("Give each task {0} inputs, with collate({0}) on the process's channel.", size);
    if (!can_be_pasted(*task.name)) return;
    std::string selector;
    for (const char letter : *task.name) selector += letter == '_' ? std::string{"[_:]"} : std::string{letter};
    message.instruction =
        "If you cannot change the pipeline, Nextflow 24.04 and later can submit the tasks as job arrays, with this in "
        "nextflow.config.";
    message.line =
        fmt::format("process {{ withName: '{}' {{ array = {} }} }}", selector, std::min<std::int64_t>(size, 100));
}

rules::Message grouping_message(const WorkflowReport& report, const TaskRow& task, const ShortJobs& jobs) {
    const double mean_seconds = jobs.seconds / rules::as_real(jobs.count);
    const std::int64_t size = std::clamp<std::int64_t>(
        std::llround(std::ceil(good_job_seconds / std::max(mean_seconds, 1.0))), 2, jobs.count);
    rules::Message message{fmt::format("{} of {} ran for {} on average.", counted(jobs.count, "short job"),
                                       printable(*task.name), rules::rough_duration(mean_seconds)),
                           "Slurm schedules and records each one, and many of them slow it for everyone.", ""};
    if (task.engine == Engine::snakemake && task.name->starts_with(group_prefix)) {
        message.remedy = fmt::format("Make that group {} times as large with --group-components.", size);
    } else if (task.engine == Engine::snakemake) {
        group_in_snakemake(message, report, task, size);
    } else if (task.engine == Engine::nextflow) {
        group_in_nextflow(message, task, size);
    } else if (task.engine == Engine::submitit) {
        message.remedy = fmt::format("Put {} calls in each job, with submitit.helpers.FunctionSequence.", size);
    } else {
        message.remedy = fmt::format("Run {} of them in each job, with a loop, GNU Parallel or HyperQueue.", size);
    }
    return message;
}

}  // namespace

std::vector<Advice> advise_on_short_jobs(const WorkflowReport& report, const std::vector<ShortJobs>& short_jobs,
                                         const AdviceSettings& settings) {
    constexpr const char* id = "many-short-jobs";
    const rules::SiteRule rule{id, settings};
    if (!rule.settings().enabled) return {};
    std::int64_t in_run = 0;
    for (const ShortJobs& jobs : short_jobs) in_run += jobs.count;
    const bool loads_slurm = rules::grade(in_run, rule) != rules::Level::fine;
    std::vector<Advice> advice;
    for (std::size_t i = 0; i < report.tasks.size(); ++i) {
        const TaskRow& task = report.tasks[i];
        const ShortJobs& jobs = short_jobs.at(i);
        const bool are_many = loads_slurm && rules::as_real(jobs.count) >= rule["attention"] / 10;
        const bool are_tiny =
            jobs.count >= least_tiny_jobs && jobs.seconds < tiny_job_seconds * rules::as_real(jobs.count);
        // A group of jobs that are mostly long would be very long.
        const bool are_most =
            10 * jobs.count >= 9 * (task.sums.tally.jobs_that_ran - task.sums.failed - task.sums.unfinished);
        if (!task.name || jobs.count < 2 || !are_most || (!are_many && !are_tiny)) continue;
        advice.push_back(
            {id, rules::compose(grouping_message(report, task, jobs), rule.settings(), view_of(report.run.user), "")});
    }
    return advice;
}

}  // namespace sjoule
