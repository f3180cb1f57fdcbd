#include <unistd.h>

#include <thread>

#include "api/json/json.hpp"
#include "core/model/text.hpp"
#include "core/system/guarded_main.hpp"
#include "output/text/load_text.hpp"
#include "programs/cli/output.hpp"
#include "programs/cli/sources.hpp"

namespace sjoule {
namespace {

constexpr unsigned job_is_over = 404;
constexpr unsigned job_waits = 409;

struct LoadError : Error {
    unsigned status = 0;
};

tl::expected<std::vector<JobLoad>, LoadError> fetch_loads(const std::string& job, const Settings& settings) {
    HttpRequest request{std::string{load_route}, {}};
    if (!job.empty()) request.query["job"] = job;
    std::vector<JobLoad> all;
    while (true) {
        const auto reply = fetch_reply(settings, request, usual_timeout);
        auto page = reply.and_then([](const HttpReply& answer) { return parse_loads_json(answer.body); });
        if (!page) return tl::unexpected{LoadError{page.error(), reply ? reply->status : 0}};
        std::move(page->jobs.begin(), page->jobs.end(), std::back_inserter(all));
        if (!page->next) return all;
        request.query["after"] = *page->next;
    }
}

std::string render_loads(const std::vector<JobLoad>& jobs, const std::string& format, TextStyle style) {
    if (format == "json") return render_json(jobs);
    return format == "csv" ? render_csv(load_table(jobs)) : render_loads(jobs, style);
}

// Over the frame before, line by line, so that nothing flickers and an interrupt leaves nothing to restore.
std::string in_place(const std::string& frame) {
    const std::size_t height = window_of(STDOUT_FILENO).rows.value_or(0);
    const std::size_t rows = height > 2 ? height : 24;
    auto lines = split(frame, '\n');
    if (!lines.empty()) lines.pop_back();
    if (lines.size() >= rows) {
        lines.resize(rows - 1);
        lines.back() = "(The window is too short for the rest.)";
    }
    std::string text = "\x1b[H";
    for (const std::string_view line : lines) (text += line) += "\x1b[K\n";
    return text + "\x1b[J";
}

// It outlasts a hub that is away and a job that waits, and ends with the job that it watches.
int watch(const LoadCall& call, const Settings& settings, const Output& output, const std::vector<JobLoad>* first) {
    const bool on_screen = call.output.file.empty() && call.output.format == "text" && isatty(STDOUT_FILENO) != 0;
    const auto show = [&](const std::string& frame) { return output.write_text(on_screen ? in_place(frame) : frame); };
    std::string frame = call.output.format == "text" ? "Waiting for the job to start.\n"
                                                     : render_loads({}, call.output.format, output.style());
    if (first != nullptr) frame = render_loads(*first, call.output.format, output.style());
    Result<> shown = output.write_text(on_screen ? "\x1b[2J" : "").and_then([&] { return show(frame); });
    while (shown) {
        std::this_thread::sleep_for(std::chrono::seconds{call.interval_seconds});
        const auto jobs = fetch_loads(call.job, settings);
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

}  // namespace

int load_command(const LoadCall& call, const Settings& settings) {
    if (const auto id = job_id_in(call.job); !id && !call.job.empty())
        return report_failure(id.error(), exit_wrong_call);
    const auto jobs = fetch_loads(call.job, settings);
    if (!jobs && (!call.watch || jobs.error().status != job_waits)) return report_failure(jobs.error());
    const auto output = Output::open(call.output, STDOUT_FILENO);
    if (!output) return report_failure(output.error());
    if (call.watch) return watch(call, settings, *output, jobs ? &*jobs : nullptr);
    return exit_status(output->write_text(render_loads(*jobs, call.output.format, output->style())));
}

}  // namespace sjoule
