#include <unistd.h>

#include <csignal>

#include "cli/output.hpp"
#include "node/command_run.hpp"
#include "service/merge.hpp"
#include "system/child_process.hpp"
#include "system/guarded_main.hpp"

namespace sjoule {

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
    const Job job = describe_command(run.measured, run.wait_status);
    if (call.output.file.empty() && call.output.format == "text") write_all(STDERR_FILENO, "\n");
    if (const auto written = output->write(job); !written) {
        // The run cannot be repeated for nothing, so its figures are shown after all.
        log_line(written.error().message);
        write_all(STDERR_FILENO, render_job(job, call.output.format, STDERR_FILENO));
    }
    exit_like(run.wait_status);
}

}  // namespace sjoule
