#include "api/client/traced_run.hpp"

#include <fmt/core.h>

#include "core/system/log.hpp"
#include "core/system/text_reader.hpp"
#include "jobs/merge/traced_run.hpp"
#include "jobs/totals/prices.hpp"

namespace sjoule {
namespace {

Result<NextflowTrace> read_trace_file(const std::string& path, const TimeZone& zone) {
    constexpr std::size_t most_warnings = 20;
    const auto text = read_text_file(path == "-" ? "/dev/stdin" : path);
    if (!text) return fail(text.error());
    auto trace = read_nextflow_trace(*text, zone);
    if (!trace) return fail(path + ": " + trace.error().message);
    const std::vector<std::string>& warnings = trace->warnings;
    for (std::size_t i = 0; i < std::min(warnings.size(), most_warnings); ++i) log_line(path + ": " + warnings[i]);
    if (warnings.size() > most_warnings)
        log_line(fmt::format("{}: {} more lines have such faults.", path, warnings.size() - most_warnings));
    if (!trace->tasks.empty()) return trace;
    return fail(path + (trace->cached_tasks > 0
                            ? ": all of its tasks came from the cache. Give the trace of the run that did them."
                            : ": it has no task. Give the trace of a run in which a task has ended."));
}

// A long list of ids fits in no URL or command line, so those jobs are sought by their time.
void ask_for_jobs_of(const TracedRun& run, JobFilter& filter) {
    constexpr std::size_t most_ids = 200;
    // The trace's dates may be of another time zone.
    constexpr std::chrono::hours margin{24};
    if (auto ids = run.job_ids(); ids.size() <= most_ids) {
        filter.ids = std::move(ids);
    } else if (const auto span = run.span()) {
        filter.period = {std::chrono::floor<std::chrono::seconds>(span->from - margin),
                         std::chrono::floor<std::chrono::seconds>(span->to + margin)};
    } else {
        filter.name = "nf-*";
    }
}

}  // namespace

Result<WorkflowReport> describe_trace_file(const std::string& path, const DumpChoice& dump, HistoryQuery query,
                                           const Settings& settings) {
    const auto trace = read_trace_file(path, query.zone);
    if (!trace) return fail(trace.error());
    TracedRun run{*trace};
    const GridIntensity grid = local_grid_if_any(settings.carbon);
    UsageReport of_site{
        .covers = {}, .site = settings.site, .groups = {}, .total = {}, .intensity_source = grid.source};
    of_site.site = with_flat_price(of_site.site, query.price_per_kwh);
    if (!run.job_ids().empty()) {
        ask_for_jobs_of(run, query.filter);
        query.with_hardware = true;
        const auto read = History::open(dump, query, Detail::names, settings).and_then([&](const History& history) {
            return history.each_summary([&](const JobSummary& job) { run.offer(job); })
                .and_then([&] { return history.usage(); })
                .map([&](UsageReport usage) { of_site = std::move(usage); });
        });
        // Where the user has named no source of jobs, the trace may have been copied to a host without Slurm.
        if (!read && (!dump.file.empty() || !settings.hub.address.host.empty())) return fail(read.error());
        if (!read) log_line("only the trace is used, because its jobs could not be read: " + read.error().message);
    }
    const auto& clusters = of_site.hardware.clusters;
    WorkflowReport report = run.finish(settings, grid.series, clusters.size() == 1 ? clusters.front() : "");
    report.site = of_site.site;
    report.intensity_source = of_site.intensity_source.empty() ? grid.source : of_site.intensity_source;
    return report;
}

}  // namespace sjoule
