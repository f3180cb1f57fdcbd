#include <unistd.h>

#include <algorithm>

#include "cli/output.hpp"
#include "cli/sources.hpp"
#include "system/file.hpp"
#include "system/guarded_main.hpp"

namespace sjoule {
namespace {

constexpr Duration usual_agent_timeout = 2s;
// Together they fit the second that the plugin waits.
constexpr Duration hub_timeout_at_job_end = 650ms;
constexpr Duration agent_timeout_at_job_end = 250ms;

Result<> write_files(const Job& job, const ReportCall& call) {
    // The id is the hub's text, and must not become a path.
    const auto id = parse_job_id(job.job.id.value_or(""));
    const std::string stem = call.job_folder + "/sjoule-" + (id ? to_string(*id) : call.job) + ".";
    for (const std::string& format : call.formats_at_job_end) {
        if (format == "text") continue;
        if (auto written = replace_file(stem + format, render_job(job, format, -1), 0666); !written) return written;
    }
    return {};
}

int report_at_job_end(const ReportCall& call, const JobRequest& request, const Settings& settings) {
    const auto& formats = call.formats_at_job_end;
    const auto text_formats = std::count(formats.begin(), formats.end(), "text");
    const auto print = [&](const Job& job) {
        if (text_formats > 0) write_all(STDOUT_FILENO, "\n" + render_job(job, "text", STDOUT_FILENO));
    };
    const auto quick = fetch_job(settings, request, hub_timeout_at_job_end, agent_timeout_at_job_end);
    if (quick) {
        print(quick->job);
        if (auto written = write_files(quick->job, call); !written) return exit_status(written);
        const bool complete = quick->from_hub && quick->job.missing.empty() && quick->job.used.energy.coverage == 1;
        if (complete || text_formats == std::ssize(formats)) return 0;
    } else {
        const std::string& why = quick.error().message;
        log_line("no energy report yet: " + why + (why.ends_with('.') ? "" : ".") + " Try later: sjoule report " +
                 call.job);
    }

    // The job does not wait for this, so a slow hub or node gets longer.
    JobRequest again = request;
    again.ending = false;
    const auto slow = fetch_job(settings, again, usual_timeout, usual_agent_timeout);
    const bool better =
        slow && slow->job.job.end && (!quick || slow->job.used.energy.coverage > quick->job.used.energy.coverage);
    if (!better) return quick ? 0 : exit_failure;
    if (!quick) print(slow->job);
    return exit_status(write_files(slow->job, call));
}

}  // namespace

int report_command(const ReportCall& call, const Settings& settings) {
    const auto id = parse_job_id(call.job);
    if (!id)
        return report_failure(
            {"'" + call.job +
             "' is not a job id. Give one such as 123, 123_4 or 123+1; steps are in their job's report."},
            exit_wrong_call);
    const JobRequest request{*id, call.attempt, call.components, !call.formats_at_job_end.empty()};
    if (request.ending) return report_at_job_end(call, request, settings);

    const auto print = [&](const auto& result) {
        return Output::open(call.output, STDOUT_FILENO).and_then([&](const Output& output) {
            return output.write(result);
        });
    };
    if (call.series) {
        HttpRequest http = job_route(request);
        http.path += series_suffix;
        return exit_status(fetch_table(settings, http, series_table({})).and_then(print));
    }
    return exit_status(
        fetch_job(settings, request, usual_timeout, usual_agent_timeout).and_then([&](const FetchedJob& found) {
            return print(found.job);
        }));
}

}  // namespace sjoule
