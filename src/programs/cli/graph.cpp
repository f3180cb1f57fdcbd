#include <unistd.h>

#include "api/client/hub_client.hpp"
#include "api/json/json.hpp"
#include "core/model/notes.hpp"
#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "core/system/local_zone.hpp"
#include "output/html/job_page.hpp"
#include "output/picture/picture.hpp"
#include "output/terminal/progress.hpp"
#include "output/text/table.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/options.hpp"

namespace sjoule {
namespace {

struct GraphCall {
    OutputChoice output{"", ""};  // With no format, the file's name decides.
    std::string job;
    std::optional<int> attempt;
};

bool is_picture(std::string_view format) { return format == "png" || format == "svg" || format == "html"; }

Result<std::string> format_of(const OutputChoice& choice) {
    std::string ending = lower_case(choice.file.substr(choice.file.rfind('.') + 1));
    if (!choice.format.empty() && is_picture(ending) && ending != choice.format)
        return fail("the name " + choice.file + " does not fit --format " + choice.format + ". Leave out one of them.");
    if (!choice.format.empty()) return choice.format;
    if (choice.file.empty()) return "png";
    if (is_standard_stream(choice.file)) return "text";
    if (is_picture(ending) || ending == "json" || ending == "csv") return ending;
    if (ending == "txt") return "text";
    if (ending == "htm") return "html";
    return fail("the name " + choice.file +
                " does not say what to write. End it in .png, .svg, .html, .txt, .json or .csv, or give --format.");
}

Error nothing_to_draw(const JobId& asked, const Job& job) {
    const std::string id = to_string(asked);
    // Such as that it is an array, or too large.
    for (const Note& note : job.notes) {
        if (!job.start || note == notes::too_large_to_draw) return {"there is nothing to draw. " + note.text};
    }
    if (std::find(job.notes.begin(), job.notes.end(), notes::readings_dropped) != job.notes.end())
        return {"the hub no longer keeps the readings of job " + id + ". For its totals: sjoule report " + id};
    const bool over = job.end || is_final(job.state);
    if (!job.start)
        return {"job " + id + (over ? " never started" : " has not started") + ", so there is nothing to draw."};
    if (!over && job.missing.empty()) return {"job " + id + " has no readings yet. Try again in a few seconds."};
    return {"job " + id +
            " has no readings over time, since no agent sent any. For what is known of it: sjoule report " + id};
}

Result<std::string> render_graph(const JobGraph& graph, const OutputChoice& choice) {
    const std::string& format = choice.format;
    if (format == "json") return render_json(timeline_table(graph.timeline));
    if (format == "csv") return render_csv(timeline_table(graph.timeline));
    if (format == "text") {
        const bool on_screen = choice.file.empty() || choice.file == "-";
        const int fd = on_screen ? STDOUT_FILENO : -1;
        return render_terminal_chart(graph, style_for(fd), window_of(fd).columns.value_or(TextPage::width),
                                     local_time_zone());
    }
    if (format == "html") return render_job_html(graph, local_time_zone());
    const Picture picture = draw_graph(graph, local_time_zone());
    return format == "svg" ? render_svg(picture) : render_png(picture);
}

int run_graph(const GraphCall& call, const Settings& settings) {
    const auto id = job_id_in(call.job);
    const auto format = id.and_then([&](const JobId&) { return format_of(call.output); });
    if (!format) return report_failure(format.error(), exit_wrong_call);
    OutputChoice choice{*format, call.output.file};
    if (*format == "png" && is_standard_stream(choice.file) && isatty(STDOUT_FILENO) != 0)
        return report_failure({"a PNG would garble this terminal. Give a file's name, or --format text."},
                              exit_wrong_call);

    const auto graph =
        with_progress("waiting for the hub", [&] { return fetch_graph(settings, {*id, call.attempt, {}, false}); });
    if (!graph) return report_failure(graph.error());
    if (graph->timeline.panels.empty()) return report_failure(nothing_to_draw(*id, graph->job));
    const auto content = with_progress("drawing", [&] { return render_graph(*graph, choice); });
    if (!content) return report_failure(content.error());

    const bool names_itself = choice.file.empty() && is_picture(*format);
    const std::string attempt = call.attempt ? "-attempt" + std::to_string(*call.attempt) : "";
    if (names_itself) choice.file = "sjoule-" + to_string(*id) + attempt + "." + *format;
    // A name that the user did not choose may be someone else's link, in a shared folder.
    const auto written =
        names_itself ? replace_file(choice.file, *content, 0666)
                     : Output::open(choice).and_then([&](const Output& output) { return output.write_text(*content); });
    if (written && !choice.file.empty() && !is_standard_stream(choice.file))
        write_all(STDOUT_FILENO, printable(choice.file) + "\n");
    return exit_status(written);
}

}  // namespace

Action graph_command(CommandLine line) {
    const auto call = std::make_shared<GraphCall>();
    add_job(line, call->job, "123, an array task 123_4, or a component 123+1").required();
    add_output_options(line, call->output, {"png", "svg", "html", "text", "json", "csv"},
                       "png by default; text draws in the terminal",
                       "Write to this file, whose ending sets the format; - is standard output");
    add_attempt(line, call->attempt);
    line.footer(
        "A picture goes to sjoule-JOB.png, .svg or .html, and its name is printed.\n"
        "Example: jobgraph -j 48211 --format html");
    return action_of(line, call, run_graph);
}

}  // namespace sjoule
