#include <unistd.h>

#include "api/client/history.hpp"
#include "core/system/local_zone.hpp"
#include "jobs/merge/summaries.hpp"
#include "output/delivery/end_report.hpp"
#include "output/hdf5/job_archive.hpp"
#include "output/text/methods.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/options.hpp"
#include "settings/report_formats.hpp"

namespace sjoule {
namespace {

struct ReportCall {
    OutputChoice output;
    std::optional<int> attempt;
    bool series = false;
    std::optional<double> price_per_kwh;
    DumpChoice dump;
    std::vector<RawJobId> components;
    EndReportOptions at_end;  // Only its job is set, unless the plugin is the caller.
};

Result<Job> priced_job(const ReportCall& call, const JobRequest& request, const Settings& settings) {
    auto job = find_job(request, call.at_end.job, call.dump, settings);
    if (job) set_price(*job, call.price_per_kwh, settings);
    return job;
}

Result<> write_archive(const ReportCall& call, const JobRequest& request, const Settings& settings) {
    const auto job = check_hdf5().and_then([&] { return priced_job(call, request, settings); });
    if (!job) return fail(job.error());
    const bool has_series = call.dump.file.empty() && !settings.hub.address.host.empty() && !job->nodes.empty();
    const auto bytes = with_progress("gathering the series", [&] {
        return has_series ? archive_of(*job, request, settings) : render_hdf5(*job, no_series);
    });
    if (!bytes) return fail(bytes.error());
    if (!has_series) log_line("the file has the job's report, but no series: no hub has readings of it.");
    OutputChoice choice = call.output;
    if (choice.file.empty()) choice.file = "sjoule-" + to_string(request.id) + ".h5";
    return Output::open(choice).and_then([&](const Output& output) { return output.write_text(*bytes); }).map([&] {
        if (call.output.file.empty()) write_all(STDOUT_FILENO, choice.file + "\n");
    });
}

Result<> write_methods(const ReportCall& call, const JobRequest& request, const Settings& settings) {
    const auto job = priced_job(call, request, settings);
    if (!job) return fail(job.error());
    const JobSummary summary = summarise_published(*job, settings.site);
    if (!summary.ran) return fail("job " + call.at_end.job + " has not run, so there is nothing to cite.");
    return Output::open(call.output).and_then([&](const Output& output) {
        return output.write_text(render_methods(*job, summary, settings.site, local_time_zone(), SJOULE_VERSION));
    });
}

int run_report(const ReportCall& call, const Settings& settings) {
    const auto id = job_id_in(call.at_end.job);
    if (!id) return report_failure(id.error(), exit_wrong_call);
    const JobRequest request{*id, call.attempt, call.components, !call.at_end.formats.empty()};
    if (request.ending) return report_at_job_end(call.at_end, request, settings);
    if (call.output.format == "hdf5") return exit_status(write_archive(call, request, settings));
    if (call.output.format == "methods" && call.series)
        return report_failure({"--series is a table. Give --format text, json or csv."}, exit_wrong_call);
    if (call.output.format == "methods") return exit_status(write_methods(call, request, settings));

    const auto print = [&](const auto& result) {
        return Output::open(call.output).and_then([&](const Output& output) { return output.write(result); });
    };
    if (call.series && !call.dump.file.empty()) {
        return report_failure({"Slurm's accounting has no readings over time. Leave out --series."}, exit_wrong_call);
    }
    if (call.series)
        return exit_status(fetch_table(settings, job_route(request, series_suffix), series_table({})).and_then(print));
    return exit_status(priced_job(call, request, settings).and_then(print));
}

}  // namespace

Action report_command(CommandLine line) {
    const auto call = std::make_shared<ReportCall>();
    EndReportOptions& at_end = call->at_end;
    add_job(line, at_end.job, "123, an array task 123_4, or a component 123+1").required();
    add_output_options(line, call->output, {"text", "json", "csv", "hdf5", "methods"},
                       "text by default; hdf5 is a file with every series, and methods a paragraph to cite");
    add_attempt(line, call->attempt);
    line.flag("--series", call->series, "List the readings over time instead");
    add_dump_with_source(line, call->dump);
    add_price(line, call->price_per_kwh);
    line.hidden("--at-job-end", &at_end.formats, {end_report_formats.begin(), end_report_formats.end()}).list();
    line.hidden("--awaited-fd", &at_end.awaited_fd);
    line.flag("--by-salloc", at_end.by_salloc, "").hide();
    line.flag("--by-site-default", at_end.by_site_default, "").hide();
    line.hidden("--array", &at_end.array);
    line.hidden("--job-folder", &at_end.job_folder);
    line.hidden("--component", &call->components).one_word();
    line.footer("Example: sjoule report 48211 --format json");
    return action_of(line, call, run_report, &call->dump);
}

}  // namespace sjoule
