#include "carbon/client/past_jobs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "api/client/history.hpp"
#include "carbon/planner/swf.hpp"
#include "core/model/gpu_types.hpp"
#include "core/model/quantities.hpp"
#include "core/model/slurm_job.hpp"
#include "core/system/file.hpp"
#include "output/text/figures.hpp"
#include "slurm/sacct/input.hpp"

namespace sjoule {
namespace {

void note_count(PastJobs& past, std::int64_t jobs, std::string_view what) {
    if (jobs > 0) past.notes.push_back(fmt::format("For {}, {}.", counted(jobs, "job"), what));
}

Result<PastJobs> from_swf(const std::string& file, const Period& period, const AccountingSettings& model) {
    auto trace =
        read_file(file == "-" ? "/dev/stdin" : file).and_then([&](const std::string& bytes) -> Result<SwfTrace> {
            if (bytes.starts_with("\x1f\x8b")) return fail(file + " is compressed. Unpack it with gunzip.");
            return read_swf(sacct::decoded(bytes)).map_error([&](const Error& error) {
                return Error{file + ": " + error.message};
            });
        });
    if (!trace) return fail(trace.error());
    PastJobs past{std::move(trace->jobs), model.idle_watts_per_cpu, trace->processors, trace->is_dated, {}};
    std::erase_if(past.jobs, [&](const TraceJob& job) {
        return job.submit < period.since || (period.until && job.submit >= *period.until);
    });
    for (TraceJob& job : past.jobs) job.watts = static_cast<double>(job.size) * model.busy_watts_per_cpu;
    past.notes.push_back(
        fmt::format("SWF has no energy, so each busy processor is taken to draw {:g} W.", model.busy_watts_per_cpu));
    note_count(past, trace->jobs_that_never_ran, "the trace has no run time or size, and they are left out");
    return past;
}

Result<PastJobs> from_history(const PastJobSource& source, const Settings& settings) {
    const AccountingSettings& model = settings.accounting;
    const double gpu_idle_watts = settings.power.gpu_idle_watts.value_or(typical_gpu_power("", {}).idle_watts);
    PastJobs past;
    std::int64_t incomplete = 0;
    std::int64_t unsubmitted = 0;
    std::int64_t estimated = 0;
    double unit_seconds = 0;
    const auto add = [&](const JobSummary& job) {
        if (!job.ran || !is_final_state(job.state.empty() ? "COMPLETED" : job.state) || job.elapsed_seconds < 1) return;
        Count size = source.unit == "node" ? job.nodes : job.cpus;
        if (source.unit == "GPU") size = job.gpus;
        const auto submit = job.submit ? job.submit : job.start;
        if (size.value_or(0) <= 0 || !submit || !job.joules) {
            ++incomplete;
            return;
        }
        if (*submit < source.query.filter.period.since) return;
        const double seconds = *job.elapsed_seconds;
        past.jobs.push_back({*submit, std::chrono::seconds{std::llround(seconds)},
                             std::chrono::seconds{job.limit_seconds.value_or(0)}, *size, *job.joules / seconds,
                             std::string{job.user}, std::string{job.name}});
        if (!job.submit) ++unsubmitted;
        if (job.joules_by_quality[index_of(Quality::estimated)] > 0) ++estimated;
        const double idle_watts = static_cast<double>(job.cpus.value_or(0)) * model.idle_watts_per_cpu +
                                  static_cast<double>(job.gpus.value_or(0)) * gpu_idle_watts;
        past.idle_watts += idle_watts * seconds;
        unit_seconds += static_cast<double>(*size) * seconds;
    };
    const auto read =
        History::open(source.dump, source.query, Detail::names, settings).and_then([&](const History& history) {
            return history.each_summary(add);
        });
    if (!read) return fail(read.error());
    past.idle_watts /= std::max(unit_seconds, 1.0);
    note_count(past, incomplete,
               fmt::format("the records have no {}s, times or energy, and they are left out", source.unit));
    note_count(past, unsubmitted, "the time of submission is unknown, and the start stands in");
    note_count(past, estimated, "the power is an estimate");
    return past;
}

}  // namespace

Result<PastJobs> load_past_jobs(const PastJobSource& source, const Settings& settings) {
    auto past = source.swf.empty() ? from_history(source, settings)
                                   : from_swf(source.swf, source.query.filter.period, settings.accounting);
    if (!past) return past;
    if (past->jobs.empty()) {
        return fail(fmt::format(
            "there is no job to replay. Each needs a time of submission, a run time and its {}s. Try a longer "
            "period, or fewer filters.",
            source.unit));
    }
    std::stable_sort(past->jobs.begin(), past->jobs.end(), [](auto& a, auto& b) { return a.submit < b.submit; });
    note_count(*past, std::count_if(past->jobs.begin(), past->jobs.end(), [](auto& job) { return job.limit == 0s; }),
               "the time limit is unknown, so the run time is taken to be known beforehand");
    for (TraceJob& job : past->jobs) job.limit = std::max(job.limit, job.run);
    return past;
}

}  // namespace sjoule
