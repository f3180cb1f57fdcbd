#include <unistd.h>

#include "core/system/file.hpp"
#include "core/system/guarded_main.hpp"
#include "jobs/merge/dump_source.hpp"
#include "output/hdf5/job_archive.hpp"
#include "programs/cli/accounting.hpp"
#include "programs/cli/end_report.hpp"
#include "programs/cli/intensities.hpp"
#include "programs/cli/output.hpp"
#include "programs/cli/progress.hpp"
#include "programs/cli/sources.hpp"

namespace sjoule {
namespace {

Result<Job> accounted_job(const ReportCall& call, const JobRequest& request, const Settings& settings) {
    SacctQuestion question;
    question.cluster = call.dump.cluster;
    question.ids = {request.id};
    question.every_column = true;
    DumpOptions options;
    options.most_steps_kept = most_listed_steps;
    auto history = load_accounting(call.dump, question, options, settings);
    if (!history) return fail(history.error());
    if (has_several_clusters(*history, request.id.number))
        return fail("several clusters have a job " + call.job + ". Choose one with -M CLUSTER.");
    auto grid = grid_for_dump(call.dump, *history, settings.carbon);
    if (!grid) return fail(grid.error());
    Partitions partitions = partitions_shown_by(*history);
    auto job = DumpSource{std::move(*history), settings, std::move(partitions), std::move(*grid)}.find(request);
    if (job) return std::move(*job);
    const std::string attempt = request.attempt ? "attempt " + std::to_string(*request.attempt) + " of " : "";
    return fail(attempt + "job " + call.job +
                (call.dump.file.empty()
                     ? " is unknown to Slurm's accounting, or not yours to see. Check the id with sacct."
                     : " is not in the dump. Its jobs are listed by: sjoule jobs --sacct " + call.dump.file));
}

// With no hub, this node's agent may have measured the job, and that is better than Slurm's record.
Result<Job> any_job(const ReportCall& call, const JobRequest& request, const Settings& settings) {
    if (!call.dump.file.empty()) return accounted_job(call, request, settings);
    auto fetched = fetch_job(settings, request, usual_timeout, usual_agent_timeout);
    if (fetched) return std::move(fetched->job);
    return settings.hub.address.host.empty() ? accounted_job(call, request, settings) : fail(fetched.error());
}

Result<> write_archive(const ReportCall& call, const JobRequest& request, const Settings& settings) {
    const auto job = check_hdf5().and_then([&] { return any_job(call, request, settings); });
    if (!job) return fail(job.error());
    const bool has_series = call.dump.file.empty() && !settings.hub.address.host.empty() && !job->nodes.empty();
    const auto bytes = with_progress("gathering the series", [&] {
        return has_series ? archive_of(*job, request, settings) : render_hdf5(*job, no_series);
    });
    if (!bytes) return fail(bytes.error());
    if (!has_series) log_line("the file has the job's report, but no series: no hub has readings of it.");
    OutputChoice choice = call.output;
    if (choice.file.empty()) choice.file = "sjoule-" + to_string(request.id) + ".h5";
    return Output::open(choice, STDOUT_FILENO)
        .and_then([&](const Output& output) { return output.write_text(*bytes); })
        .map([&] {
            if (call.output.file.empty()) write_all(STDOUT_FILENO, choice.file + "\n");
        });
}

}  // namespace

int report_command(const ReportCall& call, const Settings& settings) {
    const auto id = job_id_in(call.job);
    if (!id) return report_failure(id.error(), exit_wrong_call);
    const JobRequest request{*id, call.attempt, call.components, !call.formats_at_job_end.empty()};
    if (request.ending) return report_at_job_end(call, request, settings);
    if (call.output.format == "hdf5") return exit_status(write_archive(call, request, settings));

    const auto print = [&](const auto& result) {
        return Output::open(call.output, STDOUT_FILENO).and_then([&](const Output& output) {
            return output.write(result);
        });
    };
    if (call.series && !call.dump.file.empty()) {
        return report_failure({"Slurm's accounting has no readings over time. Leave out --series."}, exit_wrong_call);
    }
    if (call.series) {
        HttpRequest http = job_route(request);
        http.path += series_suffix;
        return exit_status(fetch_table(settings, http, series_table({})).and_then(print));
    }
    return exit_status(any_job(call, request, settings).and_then(print));
}

}  // namespace sjoule
