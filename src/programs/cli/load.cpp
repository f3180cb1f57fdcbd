#include <unistd.h>

#include <thread>

#include "api/client/hub_client.hpp"
#include "api/json/json.hpp"
#include "output/text/load_text.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/options.hpp"

namespace sjoule {
namespace {

struct LoadCall {
    OutputChoice output;
    std::string job;
    bool watch = false;
    int interval_seconds = 5;
};

constexpr unsigned job_is_over = 404;
constexpr unsigned job_waits = 409;

std::string render_loads(const std::vector<JobLoad>& jobs, const std::string& format, TextStyle style) {
    if (format == "json") return render_json(jobs);
    return format == "csv" ? render_csv(load_table(jobs)) : render_loads(jobs, style);
}

// It outlasts a hub that is away and a job that waits, and ends with the job that it watches.
int watch(const LoadCall& call, const Settings& settings, const Output& output, const std::vector<JobLoad>* first) {
    const bool on_screen = call.output.file.empty() && call.output.format == "text" && isatty(STDOUT_FILENO) != 0;
    const auto show = [&](const std::string& frame) {
        return output.write_text(on_screen ? redrawn_in_place(frame) : frame);
    };
    std::string frame = call.output.format == "text" ? "Waiting for the job to start.\n"
                                                     : render_loads({}, call.output.format, output.style());
    if (first != nullptr) frame = render_loads(*first, call.output.format, output.style());
    Result<> shown = output.write_text(on_screen ? "\x1b[2J" : "").and_then([&] { return show(frame); });
    while (shown) {
        std::this_thread::sleep_for(std::chrono::seconds{call.interval_seconds});
        const auto jobs = fetch_loads(settings, call.job);
        if (!jobs && jobs.error().status == job_is_over) return report_failure(jobs.error(), 0);
        if (!jobs && !on_screen) log_line(jobs.error().message);
        if (!jobs && on_screen) shown = show(clipped(jobs.error().message, 400) + "\nTrying again.\n");
        if (!jobs) continue;
        frame = render_loads(*jobs, call.output.format, output.style());
        if (call.output.format == "csv") frame.erase(0, frame.find('\n') + 1);
        shown = show(call.output.format == "text" && !on_screen ? "\n" + frame : frame);
    }
    return exit_status(shown);
}

int run_load(const LoadCall& call, const Settings& settings) {
    if (const auto id = job_id_in(call.job); !id && !call.job.empty())
        return report_failure(id.error(), exit_wrong_call);
    const auto jobs = fetch_loads(settings, call.job);
    if (!jobs && (!call.watch || jobs.error().status != job_waits)) return report_failure(jobs.error());
    const auto output = Output::open(call.output);
    if (!output) return report_failure(output.error());
    if (call.watch) return watch(call, settings, *output, jobs ? &*jobs : nullptr);
    return exit_status(output->write_text(render_loads(*jobs, call.output.format, output->style())));
}

}  // namespace

Action load_command(CommandLine line) {
    const auto call = std::make_shared<LoadCall>();
    add_job(line, call->job, "123, 123_4, or an array's number for its tasks. All of yours by default");
    add_output_options(line, call->output);
    const Option watching = line.flag("-w,--watch", call->watch, "Refresh in place, until the job ends or Ctrl-C");
    line.option("-n,--interval", "SECONDS", &call->interval_seconds, "Between refreshes; 5 by default")
        .range(1, 3600)
        .needs(watching);
    line.footer("Example: jobload -j 48211 --watch");
    return action_of(line, call, run_load);
}

}  // namespace sjoule
