#include "jobs/workflows/run_totals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "core/model/quantities.hpp"
#include "jobs/advice/burdens.hpp"
#include "jobs/totals/usage.hpp"
#include "jobs/workflows/concurrency.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_tasks = 1000;
constexpr std::size_t concurrency_slices = 60;

std::optional<Scatter> scatter_of(const auto& repeats, auto figure) {
    std::vector<double> values;
    for (const auto& repeat : repeats) {
        if (const Real value = if_finite(repeat.*figure)) values.push_back(*value);
    }
    if (values.size() < 2) return std::nullopt;
    std::ranges::sort(values);
    const auto count = static_cast<double>(values.size());
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
    double squares = 0;
    for (const double value : values) squares += (value - mean) * (value - mean);
    return Scatter{std::ssize(values), mean, std::sqrt(squares / (count - 1)), values.front(), values.back()};
}

void take_times(TaskRow& row, std::vector<double>& seconds) {
    if (seconds.empty()) return;
    std::ranges::sort(seconds);
    row.median_seconds = (seconds[seconds.size() / 2] + seconds[(seconds.size() - 1) / 2]) / 2;
    row.longest_seconds = seconds.back();
}

std::vector<std::string> notes_on(const WorkflowReport& report) {
    const Run& run = report.run;
    std::vector<std::string> notes;
    if (report.sums.awaited > 0) {
        notes.push_back(
            fmt::format("The hub has not yet heard from Slurm about {} of these jobs. Until it has, the run may "
                        "lack jobs, and its failures and suggestions are not final. Try again in a minute.",
                        format_count(report.sums.awaited)));
    } else if (run.has_overlap) {
        notes.emplace_back(
            "These are the jobs of two or more runs at the same time, and sjoule cannot tell them apart. "
            "Start each run with its own SJOULE_TAG.");
    } else if (run.basis == RunBasis::folder_and_time || run.basis == RunBasis::time) {
        notes.push_back(fmt::format(
            "Slurm's records have no id of this run. sjoule cannot tell it from another run of yours {}at the same "
            "time, and takes a pause of {} minutes for its end. To be sure, start each run with its own SJOULE_TAG{}.",
            run.basis == RunBasis::time ? "" : "in the same folder ", longest_pause_in_a_run.count(),
            run.engine == Engine::nextflow ? ", or give its trace with --trace" : ""));
    }
    const auto lacks_rule = [](const TaskRow& task) { return !task.name && task.engine == Engine::snakemake; };
    if (std::ranges::any_of(report.tasks, lacks_rule)) {
        notes.emplace_back(
            "The rule of some jobs is unknown. A dump of sacct needs the column SubmitLine for it, or "
            "Comment if the site stores comments.");
    }
    return notes;
}

}  // namespace

RunTotals::RunTotals(const AdviceSettings& settings, bool keep_spans, MemorySampler sampler)
    : settings_{settings}, criteria_{settings}, keep_spans_{keep_spans}, sampler_{sampler} {}

RunTotals::Task& RunTotals::task_of(const JobSummary& job, const WorkflowLabels& labels) {
    const bool has_rules = labels.engine == Engine::snakemake || labels.engine == Engine::nextflow;
    std::pair key{labels.engine, has_rules ? labels.rule : job.name.value_or("")};
    if (const auto found = tasks_.find(key); found != tasks_.end()) return found->second;
    // Under a tag, every job can have a name of its own. The rest then share a row with no name.
    if (tasks_.size() >= most_tasks) key = {};
    const auto [entry, is_new] = tasks_.try_emplace(key);
    Task& task = entry->second;
    if (is_new) task.sizer = RequestSizer{sampler_};
    task.row.engine = key.first;
    task.row.name = known_text(key.second);
    return task;
}

void RunTotals::add_load(LoadSums& sums, const JobSummary& job) const {
    sums.starts.add(job);
    add_known(sums.load.steps, job.numbered_steps);
    if (!job.used.io.file_opens) return;
    add_known(sums.load.shared_files, Count{job.burdens.at(index_of(Burden::files))});
    add_known(sums.load.slurm_queries, Count{job.burdens.at(index_of(Burden::slurm_queries))});
    for (std::size_t i = 0; i < job.burdens.size(); ++i) {
        if (rules::is_pressing(static_cast<Burden>(i), job.burdens.at(i), job.elapsed_seconds.value_or(0),
                               job.node_count.value_or(1), criteria_.least_per_minute.at(i)))
            sums.pressing.at(i) += job.burdens.at(i);
    }
}

ServiceLoad RunTotals::graded(LoadSums& sums) const {
    ServiceLoad load = sums.load;
    const rules::JobGroup busiest = sums.starts.busiest(settings_.window, rules::JobStarts::By::both);
    load.slurm = rules::grade(std::max(busiest.jobs, busiest.steps.value_or(0)), {"slurm-load", settings_});
    if (!load.shared_files) return load;
    for (std::size_t i = 0; i < sums.pressing.size(); ++i) {
        const auto burden = static_cast<Burden>(i);
        const rules::Level level = rules::grade(sums.pressing.at(i), {rules::rule_for(burden).spec.id, settings_});
        if (burden == Burden::slurm_queries) {
            load.slurm = std::max(load.slurm, level);
        } else {
            raise_to(load.file_system, {level});
        }
    }
    return load;
}

void RunTotals::add_repeat(const JobSummary& job, std::optional<std::size_t> inner_run) {
    if (inner_run) {
        inner_runs_[*inner_run].add(job);
    } else if (job.state == JobState::completed && job.id->kind != JobId::Kind::component) {
        const bool is_whole = !job.partly_read;
        completed_jobs_.push_back({is_whole ? job.used.energy.joules : Real{}, job.elapsed_seconds,
                                   is_whole ? job.work.joules_per_unit : Real{}});
    }
}

void RunTotals::add(const JobSummary& job, std::optional<std::size_t> inner_run) {
    const WorkflowLabels labels = labels_of(job);
    Task& task = task_of(job, labels);
    TaskRow& row = task.row;
    sums_.add(job);
    row.sums.add(job);
    task.sizer.add(job);
    hardware_.add(job);
    add_repeat(job, inner_run);

    // Slurm runs a requeued job again under the same id.
    const auto task_key = task_key_of(job, labels);
    const bool is_requeued = is_one_of(job.state, JobState::requeued, JobState::preempted);
    const WallTime submit = job.submit.value_or(job.start.value_or(WallTime{}));
    task.endings.push_back({task_key.value_or(std::size_t{job.id->number} << 32U | job.id->index), submit,
                            job.until().value_or(submit), is_requeued || is_failure(job.state)});
    task.hides_retries |= !task_key && is_failure(job.state) && labels.engine && labels.engine != Engine::submitit;
    if (!job.ran) return;

    add_load(load_, job);
    add_load(task.load, job);
    raise_to(row.peak_bytes, job.used.memory.peak_bytes);
    raise_to(row.allocated_bytes, job.used.memory.allocated_bytes);
    raise_to(row.limit_seconds, job.time.limit_seconds);
    raise_to(row.cpus, job.cpus);
    if (const Real seconds = if_finite(job.elapsed_seconds)) {
        const bool completed = job.state == JobState::completed;
        (completed ? task.completed_seconds : task.other_seconds).push_back(*seconds);
        if (completed && *seconds < criteria_.short_job_seconds) task.short_jobs.add(*seconds);
    }
    if (const auto span = span_of(job)) {
        spans_.push_back(*span);
        if (keep_spans_ && job.used.energy.joules) row.spans.push_back({span->from, span->to, *job.used.energy.joules});
    }
}

// A job is a retry if it was submitted after a job of the same task had failed, which no other job has replaced.
Count RunTotals::retries_in(Task& task) {
    if (task.hides_retries) return std::nullopt;
    std::ranges::sort(task.endings, {},
                      [](const Ending& each) { return std::tuple{each.task_key, each.submit, each.end}; });
    std::int64_t retries = 0;
    std::multiset<WallTime> failures;
    for (std::size_t i = 0; i < task.endings.size(); ++i) {
        const Ending& ending = task.endings[i];
        if (i > 0 && ending.task_key != task.endings[i - 1].task_key) failures.clear();
        // An engine can see a failure a moment before Slurm records the job's end.
        if (!failures.empty() && *failures.begin() <= ending.submit + 5s) {
            failures.erase(failures.begin());
            ++retries;
        }
        if (ending.needs_retry) failures.insert(ending.end);
    }
    return retries;
}

Repeats RunTotals::repeats(const Run& run) const {
    std::vector<Repeat> of_runs;
    for (const auto& [place, sums] : inner_runs_) {
        if (sums.unfinished == 0 && !sums.tally.is_short())
            of_runs.push_back({sums.tally.joules.value(), sums.elapsed_seconds(), sums.joules_per_unit()});
    }
    const bool jobs_are_alike = tasks_.size() == 1 && (run.basis == RunBasis::tag || run.basis == RunBasis::job_id);
    const std::vector<Repeat>& all = inner_runs_.empty() && jobs_are_alike ? completed_jobs_ : of_runs;
    return {scatter_of(all, &Repeat::joules), scatter_of(all, &Repeat::seconds),
            scatter_of(all, &Repeat::joules_per_unit)};
}

WorkflowReport RunTotals::finish(Run run, const std::string& usual_cluster) && {
    WorkflowReport report;
    report.repeats = repeats(run);
    report.run = std::move(run);
    if (!report.run.cluster) report.run.cluster = known_text(usual_cluster);
    report.sums = sums_;
    report.retries = 0;
    report.load = graded(load_);
    report.concurrency = concurrency_of(spans_, concurrency_slices);
    report.hardware = hardware_.finish(usual_cluster);
    std::vector<Task*> tasks;
    for (auto& [key, task] : tasks_) {
        TaskRow& row = task.row;
        row.retries = retries_in(task);
        report.retries = report.retries && row.retries ? Count{*report.retries + *row.retries} : std::nullopt;
        take_times(row, task.completed_seconds.empty() ? task.other_seconds : task.completed_seconds);
        row.load = graded(task.load);
        // No engine has a setting for the request of a group.
        if (row.name && !(row.engine && row.name->starts_with(group_prefix))) row.suggested = task.sizer.finish();
        tasks.push_back(&task);
    }
    std::ranges::stable_sort(tasks, uses_more, [](const Task* task) -> const Tally& { return task->row.sums.tally; });
    std::vector<ShortJobs> short_jobs;
    for (Task* task : tasks) {
        short_jobs.push_back(task->short_jobs);
        report.tasks.push_back(std::move(task->row));
    }
    advise_on_short_jobs(report, short_jobs, settings_);
    report.notes = notes_on(report);
    return report;
}

}  // namespace sjoule
