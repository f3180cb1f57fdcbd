#include <unistd.h>

#include <csignal>

#include "cli/intensities.hpp"
#include "cli/output.hpp"
#include "node/command_run.hpp"
#include "service/carbon.hpp"
#include "service/merge.hpp"
#include "system/child_process.hpp"
#include "system/guarded_main.hpp"
#include "system/local_zone.hpp"
#include "web/job_page.hpp"

namespace sjoule {

namespace {

std::string page_of(const Job& job, const UsageUpdate& measured, const Settings& settings) {
    const auto read = [&](const HeldNode&) { return measured.series; };
    return render_job_html(
        {job, timeline_of(job, held_nodes({&measured.usage}, job.job), read, settings.site.gpu_threshold_watts)},
        local_time_zone());
}

}  // namespace

int run_command(const RunCall& call, const Settings& settings) {
    const auto output = Output::open(call.output, STDERR_FILENO);
    if (!output) return report_failure(output.error());
    const CommandRun run = measure_command(call.command, settings, call.all_gpus);
    // A closed pipe must not replace the command's exit status.
    std::signal(SIGPIPE, SIG_IGN);
    if (run.start_error) {
        log_line(run.start_error->message);
        exit_like(run.wait_status);
    }
    Job job = describe_command(run.measured, run.wait_status);
    PowerShape shape;
    add_readings(shape, run.measured.series);
    set_carbon(job, local_grid_if_any(settings.carbon), settings.site, shape);
    if (call.output.file.empty() && call.output.format == "text") write_all(STDERR_FILENO, "\n");
    const bool as_page = call.output.format == "html";
    if (const auto written = as_page ? output->write_text(page_of(job, run.measured, settings)) : output->write(job);
        !written) {
        // The run cannot be repeated for nothing, so its figures are shown after all.
        log_line(written.error().message);
        write_all(STDERR_FILENO, render_job(job, as_page ? "text" : call.output.format, STDERR_FILENO));
    }
    exit_like(run.wait_status);
}

}  // namespace sjoule
