#include <unistd.h>

#include <algorithm>
#include <thread>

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

bool is_complete(const FetchedJob& fetched) {
    return fetched.from_hub && fetched.job.missing.empty() && fetched.job.used.energy.coverage == 1;
}

void print_text(const Job& job, const ReportCall& call) {
    const auto& formats = call.formats_at_job_end;
    if (std::find(formats.begin(), formats.end(), "text") == formats.end()) return;
    write_all(STDOUT_FILENO, "\n" + render_job(job, "text", STDOUT_FILENO));
}

Result<FetchedJob> fetch_ended(const ReportCall& call, const JobRequest& request, const Settings& settings,
                               Duration hub_timeout, Duration agent_timeout) {
    auto fetched = fetch_job(settings, request, hub_timeout, agent_timeout);
    if (fetched && call.by_salloc) fetched->job.job.outcome.reset();
    return fetched;
}

// Nobody waits for this, so a slow hub or node gets longer.
int improve_report(const ReportCall& call, JobRequest request, const Settings& settings, Result<FetchedJob> best) {
    request.ending = false;
    for (const Duration pause : {500ms, 1000ms, 2000ms, 4000ms}) {
        std::this_thread::sleep_for(pause);
        auto later = fetch_ended(call, request, settings, usual_timeout, usual_agent_timeout);
        if (!later || !later->job.job.end) continue;
        if (best && later->job.used.energy.coverage <= best->job.used.energy.coverage) continue;
        if (!best) print_text(later->job, call);
        if (auto written = write_files(later->job, call); !written) return exit_status(written);
        best = std::move(later);
        if (is_complete(*best)) break;
    }
    return best ? 0 : exit_failure;
}

int report_at_job_end(const ReportCall& call, const JobRequest& request, const Settings& settings) {
    auto quick = fetch_ended(call, request, settings, hub_timeout_at_job_end, agent_timeout_at_job_end);
    if (quick) {
        print_text(quick->job, call);
        if (auto written = write_files(quick->job, call); !written) return exit_status(written);
        if (is_complete(*quick) || call.formats_at_job_end == std::vector<std::string>{"text"}) return 0;
    } else {
        const std::string& why = quick.error().message;
        log_line("no energy report yet: " + why + (why.ends_with('.') ? "" : ".") + " Try later: sjoule report " +
                 call.job);
    }
    if (call.awaited_fd) close(*call.awaited_fd);
    return improve_report(call, request, settings, std::move(quick));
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
