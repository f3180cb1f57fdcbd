#include "api/client/traced_run.hpp"
#include "api/json/workflow_json.hpp"
#include "core/model/text.hpp"
#include "output/text/methods.hpp"
#include "output/text/workflow_text.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/options.hpp"

namespace sjoule {
namespace {

struct WorkflowCall {
    OutputChoice output;
    Selection selection;
    std::string run;
    std::string trace;
    std::optional<std::size_t> limit;
    std::optional<double> price_per_kwh;
    bool groups = false;
};

constexpr std::size_t usual_runs_in_text = 50;

Result<> write_run(const Output& output, const WorkflowCall& call, const WorkflowReport& report, const TimeZone& zone) {
    const std::string& format = call.output.format;
    if (format == "text") return output.write_text(render_workflow(report, output.style(), zone));
    if (format == "json") return output.write_text(publish_json(report));
    // These formats have no place for what the user must know.
    for (const std::string& note : report.notes) log_line(note);
    if (format == "csv") return output.write(tasks_table(report));
    if (format == "methods") return output.write_text(render_methods(report, zone, SJOULE_VERSION));
    return engine_settings_of(report, named<Engine>(engine_names, format).value(), call.groups)
        .and_then([&](const std::string& text) { return output.write_text(text); });
}

Result<> write_runs(const Output& output, const std::string& format, const RunList& list, const TimeZone& zone) {
    if (format == "text") return output.write_text(render_run_list(list, output.style(), zone));
    if (list.more_rows > 0) log_line("there are earlier runs. Give a higher --limit, or a period with --until.");
    return format == "json" ? output.write_text(publish_json(list)) : output.write(runs_table(list));
}

int run_workflow(const WorkflowCall& call, const Settings& settings) {
    auto query = query_of_runs(call.selection);
    if (!query) return report_failure(query.error(), exit_wrong_call);
    const std::string& format = call.output.format;
    const bool lists = call.run.empty() && call.trace.empty();
    if (lists && format != "text" && format != "json" && format != "csv") {
        return report_failure(
            {"--format " + format + " is for one run. Name it, as in: sjoule workflow last --format " + format},
            exit_wrong_call);
    }
    if (call.groups && !named<Engine>(engine_names, format))
        return report_failure({"--group is for an engine's settings. Give --format snakemake or nextflow too."},
                              exit_wrong_call);
    query->price_per_kwh = call.price_per_kwh;
    query->most_jobs = call.limit.value_or(format == "text" ? usual_runs_in_text : 0);
    const auto output = Output::open(call.output);
    if (!output) return report_failure(output.error());
    const auto write = [&](const WorkflowReport& report) { return write_run(*output, call, report, query->zone); };
    if (!call.trace.empty()) {
        query->most_jobs = 0;
        return exit_status(describe_trace_file(call.trace, call.selection.dump, *query, settings).and_then(write));
    }
    const auto history = History::open(call.selection.dump, *query, Detail::names, settings);
    if (!history) return report_failure(history.error());
    if (!lists) return exit_status(history->run(call.run, false).and_then(write));
    return exit_status(
        history->runs().and_then([&](const RunList& list) { return write_runs(*output, format, list, query->zone); }));
}

}  // namespace

Action workflow_command(CommandLine line) {
    const auto call = std::make_shared<WorkflowCall>();
    const Option run =
        line.option("RUN", "", &call->run,
                    "A run's id, a tag, the id of any job of a run, or last. Without it, your runs are listed")
            .not_empty("the run's id is empty");
    add_output_options(line, call->output, {"text", "json", "csv", "snakemake", "nextflow", "methods"},
                       "text by default; an engine's name gives the suggested requests as its settings, and methods a "
                       "paragraph to cite");
    line.option("--trace", "FILE", &call->trace, "Take the run from this trace of Nextflow")
        .not_empty("give a file")
        .excludes(run);
    line.flag("--group", call->groups, "In an engine's settings, also group the rules that have many short jobs");
    add_run_selection(line, call->selection);
    add_price(line, call->price_per_kwh);
    line.option("--limit", "N", &call->limit, "List at most this many runs; 0 is all. Text shows 50 by default")
        .range(0, largest_count);
    line.footer("Example: sjoule workflow last");
    return action_of(line, call, run_workflow, &call->selection.dump);
}

}  // namespace sjoule
