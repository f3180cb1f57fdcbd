#include "jobs/merge/traced_run.hpp"

#include <fmt/core.h>

#include "core/model/quantities.hpp"
#include "jobs/merge/carbon.hpp"
#include "jobs/merge/summaries.hpp"
#include "jobs/totals/prices.hpp"
#include "jobs/workflows/run_totals.hpp"

namespace sjoule {
namespace {

std::chrono::milliseconds run_time_of(const TraceTask& task) {
    return std::llround(task.run_seconds.value_or(0) * 1000) * 1ms;
}

// Nextflow's local executor gives a process id as the native id, and the trace may be from another cluster.
bool is_job_of(const TraceTask& task, const JobSummary& job) {
    if (view_of(job.name).starts_with("nf-" + spelled_as_nextflow_job(task.process).substr(0, 200))) return true;
    return task.submit && job.submit && std::chrono::abs(*task.submit - *job.submit) <= 1min;
}

// Through the same model as a job that only accounting knows.
JobSummary summary_from_trace(const TraceTask& task, const Settings& settings, const IntensitySeries& grid) {
    const auto narrowed = [](Count count) {
        return count ? Packed{static_cast<std::uint32_t>(*count)} : Packed<std::uint32_t>{};
    };
    WordPool words;
    AccountedJob record;
    record.state = words.add(text_of(task.state).value_or(""));
    record.ran = task.run_seconds || task.state == JobState::completed;
    if (task.run_seconds) record.elapsed_seconds = narrowed(std::max<std::int64_t>(std::llround(*task.run_seconds), 1));
    record.limit_seconds = narrowed(task.limit_seconds);
    record.nodes = 1;
    record.cpus = narrowed(task.cpus);
    record.allocated_bytes = task.memory_bytes;
    if (task.peak_bytes > 0) record.peak_bytes = task.peak_bytes;
    if (task.busy_cpus && record.elapsed_seconds) {
        // Without Slurm, nothing keeps a task to the CPUs that it asked for.
        const double busy = std::min(*task.busy_cpus, real(task.cpus).value_or(0x1p16));
        record.cpu_milliseconds = std::llround(busy * *record.elapsed_seconds * 1000);
    }
    JobSummary job = summarise(record, settings);
    job.submit = task.submit;
    if (!job.ran || !task.start) return job;
    job.start = task.start;
    job.end = *task.start + run_time_of(task);
    set_even_intensity(job, grid);
    if (const auto prices = varying_prices(settings.site)) job.price_per_kwh = prices->mean_for(job);
    return job;
}

// Nextflow reads the kernel's high-water mark, which Slurm's samples can miss.
void add_peak_from_trace(JobSummary& job, const TraceTask& task) {
    MemoryFigures& memory = job.used.memory;
    if (job.demand.node_bytes && !job.demand.is_sampled) return;
    if (task.peak_bytes.value_or(0) <= 0) {
        // Slurm's samples of a short job must not pass for Nextflow's.
        if (job.elapsed_seconds < 60) job.demand.node_bytes.reset();
        return;
    }
    job.demand.is_sampled = true;
    raise_to(job.demand.node_bytes, task.peak_bytes);
    raise_to(memory.peak_bytes, task.peak_bytes);
    if (memory.allocated_bytes > 0) memory.efficiency = *real(memory.peak_bytes) / *real(memory.allocated_bytes);
}

void add_trace_notes(WorkflowReport& report, const NextflowTrace& trace, std::int64_t without_job) {
    std::vector<std::string>& notes = report.notes;
    if (without_job > 0) {
        notes.push_back(
            fmt::format("No Slurm job was found for {} of {}. Their figures are the trace's, and their energy "
                        "is an estimate that has no GPUs in it.",
                        format_count(without_job), counted(std::ssize(trace.tasks), "task")));
    }
    if (without_job > 0 && report.sums.tally.jobs_without(report.sums.tally.joules) > 0) {
        notes.emplace_back(
            "An estimate needs the fields cpus and realtime, and suggestions need memory and time too. Add "
            "them to trace.fields in nextflow.config.");
    }
    if (trace.cached_tasks > 0) {
        notes.push_back(fmt::format("The run took the results of {} from its cache. They are not counted here.",
                                    counted(trace.cached_tasks, "task")));
    }
    if (trace.skipped_rows > 0) {
        report.sums.tally.short_jobs += trace.skipped_rows;
        notes.push_back(fmt::format("The totals are lower bounds, because {} of the trace could not be read.",
                                    counted(trace.skipped_rows, "row")));
    }
}

}  // namespace

TracedRun::TracedRun(const NextflowTrace& trace) : trace_{trace}, jobs_(trace.tasks.size()) {
    for (std::size_t place = 0; place < trace.tasks.size(); ++place) {
        if (const auto& id = trace.tasks[place].job) tasks_by_job_.emplace(to_string(*id), place);
    }
}

std::vector<JobId> TracedRun::job_ids() const {
    std::vector<JobId> ids;
    for (const auto& [id, place] : tasks_by_job_) ids.push_back(*trace_.tasks[place].job);
    return ids;
}

std::optional<TimeSpan> TracedRun::span() const {
    Period all;
    for (const TraceTask& task : trace_.tasks) {
        if (task.submit) extend(all, {*task.submit, *task.submit});
        if (task.start) extend(all, {*task.start, *task.start + run_time_of(task)});
    }
    return all.since ? std::optional{TimeSpan{*all.since, *all.until}} : std::nullopt;
}

void TracedRun::offer(const JobSummary& job) {
    const auto [first, end] = tasks_by_job_.equal_range(id_text(job).value_or(""));
    const auto found =
        std::find_if(first, end, [&](const auto& entry) { return is_job_of(trace_.tasks[entry.second], job); });
    if (found != end) jobs_[found->second].push_back(job);
}

WorkflowReport TracedRun::finish(const Settings& settings, const IntensitySeries& grid,
                                 const std::string& usual_cluster) const {
    RunTotals totals{settings.advice, false, MemorySampler::nextflow};
    Run run{"nextflow-trace", Engine::nextflow, RunBasis::trace, {}, {}, {}};
    std::optional<std::uint32_t> first_number;
    std::int64_t without_job = 0;
    for (std::size_t place = 0; place < trace_.tasks.size(); ++place) {
        const TraceTask& task = trace_.tasks[place];
        const auto add = [&](JobSummary job) {
            job.id = JobId{static_cast<std::uint32_t>(place)};
            job.name = task.name;
            job.workflow = {Engine::nextflow, task.process, {}, {}};
            totals.add(job);
        };
        for (JobSummary job : jobs_[place]) {
            lower_to(first_number, {job.id->number});
            if (!run.user) std::tie(run.user, run.cluster) = std::tie(job.user, job.cluster);
            if (!run.tag) run.tag = job.tag;
            add_peak_from_trace(job, task);
            add(std::move(job));
        }
        if (!jobs_[place].empty()) continue;
        ++without_job;
        add(summary_from_trace(task, settings, grid));
    }
    if (first_number) run.id = "nextflow-" + std::to_string(*first_number);
    WorkflowReport report = std::move(totals).finish(std::move(run), first_number ? usual_cluster : "");
    add_trace_notes(report, trace_, without_job);
    return report;
}

}  // namespace sjoule
