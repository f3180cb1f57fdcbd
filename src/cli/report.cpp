#include <unistd.h>

#include <algorithm>
#include <thread>

#include "archive/job_archive.hpp"
#include "cli/accounting.hpp"
#include "cli/intensities.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/sources.hpp"
#include "service/dump_source.hpp"
#include "settings/report_formats.hpp"
#include "system/file.hpp"
#include "system/guarded_main.hpp"
#include "system/local_zone.hpp"
#include "web/job_page.hpp"

namespace sjoule {
namespace {

constexpr Duration usual_agent_timeout = 2s;
// Together they fit the second that the plugin waits.
constexpr Duration hub_timeout_at_job_end = 650ms;
constexpr Duration agent_timeout_at_job_end = 250ms;

// Without the hub there are no readings over time, and the page has only the totals.
std::string page_of(Job job, JobRequest request, const Settings& settings) {
    request.ending = false;
    auto graph = fetch_graph(settings, request);
    if (!graph)
        job.notes.push_back("The charts are missing: " + graph.error().message +
                            " To draw them later: jobgraph --format html -j " + job.job.id.value_or(""));
    return render_job_html({std::move(job), graph ? std::move(graph->timeline) : Timeline{}}, local_time_zone());
}

Result<PageOfSeries> no_series(const std::string&) { return PageOfSeries{}; }

// The attempt is named, so that all pages are of one run though the job be requeued meanwhile.
Result<std::string> archive_of(const Job& job, JobRequest request, const Settings& settings) {
    request.ending = false;
    if (job.job.attempt) request.attempt = static_cast<int>(*job.job.attempt);
    return render_hdf5(job, [&](const std::string& after) { return fetch_series(settings, request, after); });
}

Result<std::string> file_of(const Job& job, const std::string& format, const JobRequest& request,
                            const Settings& settings) {
    if (format == "html") return page_of(job, request, settings);
    if (format != "hdf5") return render_job(job, format, -1);
    return archive_of(job, request, settings).or_else([&](const Error& error) {
        Job bare = job;
        bare.notes.push_back("The series are missing: " + error.message +
                             ". For them, run later: sjoule report --format hdf5 " + job.job.id.value_or(""));
        auto file = render_hdf5(bare, no_series);
        if (file) log_line(bare.notes.back());
        return file;
    });
}

Result<> write_files(const Job& job, const ReportCall& call, const JobRequest& request, const Settings& settings) {
    // The id is the hub's text, and must not become a path.
    const auto id = parse_job_id(job.job.id.value_or(""));
    const std::string stem = call.job_folder + "/sjoule-" + (id ? to_string(*id) : call.job) + ".";
    const auto& wanted = call.formats_at_job_end;
    for (const std::string_view name : end_report_formats) {
        if (name == "text" || std::find(wanted.begin(), wanted.end(), name) == wanted.end()) continue;
        const std::string format{name};
        auto written = file_of(job, format, request, settings).and_then([&](const std::string& content) {
            return replace_file(stem + (format == "hdf5" ? "h5" : format), content, 0666);
        });
        if (!written) return written;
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
        if (auto written = write_files(later->job, call, request, settings); !written) return exit_status(written);
        best = std::move(later);
        if (is_complete(*best)) break;
    }
    return best ? 0 : exit_failure;
}

int report_at_job_end(const ReportCall& call, const JobRequest& request, const Settings& settings) {
    auto quick = fetch_ended(call, request, settings, hub_timeout_at_job_end, agent_timeout_at_job_end);
    if (quick) {
        print_text(quick->job, call);
        if (auto written = write_files(quick->job, call, request, settings); !written) return exit_status(written);
        if (is_complete(*quick) || call.formats_at_job_end == std::vector<std::string>{"text"}) return 0;
    } else {
        const std::string& why = quick.error().message;
        log_line("no energy report yet: " + why + (why.ends_with('.') ? "" : ".") + " Try later: sjoule report " +
                 call.job);
    }
    if (call.awaited_fd) close(*call.awaited_fd);
    return improve_report(call, request, settings, std::move(quick));
}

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
