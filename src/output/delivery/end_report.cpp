#include "output/delivery/end_report.hpp"

#include <unistd.h>

#include <algorithm>
#include <thread>

#include "core/model/notes.hpp"
#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/guarded_main.hpp"
#include "core/system/local_zone.hpp"
#include "output/delivery/report_output.hpp"
#include "output/hdf5/job_archive.hpp"
#include "output/html/job_page.hpp"
#include "output/terminal/output.hpp"
#include "settings/report_formats.hpp"

namespace sjoule {
namespace {

// Together they fit the second that the plugin waits.
constexpr Duration hub_timeout_at_job_end = 650ms;
constexpr Duration agent_timeout_at_job_end = 250ms;

// Without the hub there are no readings over time, and the page has only the totals.
std::string page_of(Job job, JobRequest request, const Settings& settings) {
    request.ending = false;
    auto graph = fetch_graph(settings, request);
    if (!graph) job.notes.push_back(notes::charts_missing(graph.error().message, id_text(job).value_or("")));
    return render_job_html({std::move(job), graph ? std::move(graph->timeline) : Timeline{}}, local_time_zone());
}

Result<std::string> file_of(const Job& job, const std::string& format, const JobRequest& request,
                            const Settings& settings) {
    if (format == "html") return page_of(job, request, settings);
    if (format != "hdf5") return render_job(job, format, -1);
    return archive_of(job, request, settings).or_else([&](const Error& error) {
        Job bare = job;
        bare.notes.push_back(notes::series_missing(error.message, id_text(job).value_or("")));
        auto file = render_hdf5(bare, no_series);
        if (file) log_line(bare.notes.back().text);
        return file;
    });
}

bool lacks_unnamed_nodes(const Job& job) {
    return std::ranges::any_of(job.notes, [](const Note& note) { return note == notes::silent_nodes; });
}

// A job that is known only from accounting has no coverage.
bool has_every_node(const Job& job) {
    return job.missing.empty() && !lacks_unnamed_nodes(job) && job.used.energy.coverage;
}

bool is_complete(const FetchedJob& fetched) {
    return fetched.from_hub && has_every_node(fetched.job) && fetched.job.used.energy.coverage == 1;
}

// One node says next to nothing of a job on 50 or more.
bool is_one_node_of_many(const FetchedJob& fetched) {
    const Job& job = fetched.job;
    return !fetched.from_hub &&
           (job.nodes.size() >= 50 || (lacks_unnamed_nodes(job) && job.used.energy.coverage.value_or(0) <= 0.02));
}

// The hub's report has all nodes, also where none of them has a known energy.
bool tells_more(const FetchedJob& later, const FetchedJob& best) {
    return std::pair{later.job.used.energy.coverage, later.from_hub} >
           std::pair{best.job.used.energy.coverage, best.from_hub};
}

class EndReport {
public:
    EndReport(const EndReportOptions& options, JobRequest request, const Settings& settings)
        : options_{options}, request_{std::move(request)}, settings_{settings}, files_{options} {}

    int run() {
        const MonoTime start = mono_now();
        auto quick = fetch(hub_timeout_at_job_end, agent_timeout_at_job_end);
        const bool hub_is_slow = mono_now() - start > hub_timeout_at_job_end * 9 / 10;
        if (!quick || (hub_is_slow && is_one_node_of_many(*quick))) {
            const bool is_seen = !output_.is_nowhere();
            announce_delay(quick ? Error{"the hub did not answer in time for this large job"} : quick.error());
            was_announced_ = output_.release(options_.awaited_fd) && is_seen;
            return improve(std::move(quick), true);
        }
        const std::string text = text_of(quick->job);
        const bool printed = deliver(text);
        const int status = exit_status(write_files(quick->job));
        if (!output_.release(options_.awaited_fd) && printed) keep(text);
        return status == 0 && has_files() && !is_complete(*quick) ? improve(std::move(quick), false) : status;
    }

private:
    [[nodiscard]] bool has_files() const { return options_.formats != std::vector<std::string>{"text"}; }

    [[nodiscard]] bool wants(std::string_view format) const {
        return std::ranges::find(options_.formats, format) != options_.formats.end();
    }

    [[nodiscard]] Result<FetchedJob> fetch(Duration hub_timeout, Duration agent_timeout) const {
        auto fetched = fetch_job(settings_, request_, hub_timeout, agent_timeout);
        if (fetched && options_.by_salloc) fetched->job.outcome.reset();
        return fetched;
    }

    static std::string text_of(const Job& job) { return "\n" + render_job(job, "text", STDOUT_FILENO); }

    static std::string sentence_of(const Error& error) {
        return error.message + (error.message.ends_with('.') ? "" : ".");
    }

    void keep(const std::string& text) const {
        if (const auto added = files_.add_text(text); !added) log_line(added.error().message);
    }

    // True if it went to the output, and not to the text file.
    bool deliver(const std::string& text) {
        if (!wants("text")) return false;
        const bool printed = output_.print(text);
        if (!printed) keep(text);
        return printed;
    }

    void announce_delay(const Error& error) const {
        const std::string where = wants("text") && !output_.takes_late_text()
                                      ? " If it comes soon, it will be in " + files_.text_name() + ".txt."
                                      : "";
        log_line("no energy report yet: " + sentence_of(error) + where + " Try later: sjoule report " + options_.job);
    }

    Result<> write_files(const Job& job) {
        const std::string stem = "sjoule-" + (job.id ? to_string(*job.id) : options_.job);
        for (const std::string_view name : end_report_formats) {
            if (name == "text" || !wants(name)) continue;
            const std::string format{name};
            auto written = file_of(job, format, request_, settings_).and_then([&](const std::string& content) {
                return files_.write(stem, format == "hdf5" ? "h5" : format, content);
            });
            if (!written) return written;
        }
        return {};
    }

    // Nobody waits for this, so a slow hub or node gets longer. A hub that has just come back answers before its agents
    // have reconnected, and the text can be written only once. So the text waits for every node, or for the last try.
    int improve(Result<FetchedJob> best, bool owes_text) {
        request_.ending = false;
        bool has_written = true;
        bool files_are_due = owes_text;
        const MonoTime deadline = mono_now() + (owes_text ? 60s : 7s);
        for (Duration pause = 500ms; mono_now() < deadline; pause = std::min<Duration>(2 * pause, 8s)) {
            std::this_thread::sleep_for(pause);
            auto later = fetch(usual_timeout, usual_agent_timeout);
            if (!later || !later->job.end) continue;
            if (best && !tells_more(*later, *best)) continue;
            best = std::move(later);
            if (has_every_node(best->job) && std::exchange(owes_text, false)) deliver(text_of(best->job));
            has_written = write_files(best->job).has_value();
            files_are_due = false;
            if (!has_written || is_complete(*best) || (!owes_text && !has_files())) break;
        }
        if (best && files_are_due) has_written = write_files(best->job).has_value();
        if (best && owes_text) deliver(text_of(best->job));
        if (!best && !was_announced_ && wants("text")) {
            keep("\nThere is no energy report: " + printable(sentence_of(best.error())) + " Try later: sjoule report " +
                 options_.job + "\n");
        }
        return best && has_written ? 0 : exit_failure;
    }

    const EndReportOptions& options_;
    JobRequest request_;
    const Settings& settings_;
    ReportFiles files_;
    ReportOutput output_;
    bool was_announced_ = false;
};

}  // namespace

Result<PageOfSeries> no_series(const std::string&) { return PageOfSeries{}; }

// The attempt is named, so that all pages are of one run though the job be requeued meanwhile.
Result<std::string> archive_of(const Job& job, JobRequest request, const Settings& settings) {
    request.ending = false;
    if (job.attempt) request.attempt = static_cast<int>(*job.attempt);
    return render_hdf5(job, [&](const std::string& after) { return fetch_series(settings, request, after); });
}

int report_at_job_end(const EndReportOptions& options, const JobRequest& request, const Settings& settings) {
    return EndReport{options, request, settings}.run();
}

}  // namespace sjoule
