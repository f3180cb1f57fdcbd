#include "api/client/history.hpp"
#include "api/json/workflow_json.hpp"
#include "jobs/workflows/comparison.hpp"
#include "output/text/workflow_text.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/options.hpp"

namespace sjoule {
namespace {

struct CompareCall {
    OutputChoice output;
    Selection selection;
    std::vector<std::string> items;
    std::optional<double> price_per_kwh;
};

int run_compare(const CompareCall& call, const Settings& settings) {
    if (call.items.size() < 2)
        return report_failure({"compare needs two or more jobs, arrays, runs or tags, as in: sjoule compare 4711 4712"},
                              exit_wrong_call);
    // Jobs that are named by their ids are found at any age, and whoever's they are.
    Selection by_ids = call.selection;
    by_ids.jobs = call.items;
    auto query = query_of(by_ids);
    if (!query) query = query_of_runs(call.selection);
    if (!query) return report_failure(query.error(), exit_wrong_call);
    query->price_per_kwh = call.price_per_kwh;
    const auto output = Output::open(call.output);
    if (!output) return report_failure(output.error());
    const auto history = History::open(call.selection.dump, *query, Detail::names, settings);
    if (!history) return report_failure(history.error());
    std::vector<WorkflowReport> reports;
    for (const std::string& item : call.items) {
        auto report = history->run(item, true);
        if (!report) return report_failure(report.error());
        reports.push_back(std::move(*report));
    }
    if (call.output.format == "text")
        return exit_status(output->write_text(render_comparison(reports, output->style())));
    if (call.output.format == "json") return exit_status(output->write_text(publish_comparison_json(reports)));
    for (const Advice& warning : comparison_warnings(reports)) log_line(warning.text);
    return exit_status(output->write(comparison_table(reports)));
}

}  // namespace

Action compare_command(CommandLine line) {
    const auto call = std::make_shared<CompareCall>();
    line.option("ID", "", &call->items, "Jobs, arrays, runs or tags. The others are set against the first")
        .not_empty("an id is empty");
    add_output_options(line, call->output);
    add_run_selection(line, call->selection);
    add_price(line, call->price_per_kwh);
    line.footer("Example: sjoule compare 48211 48230");
    return action_of(line, call, run_compare, &call->selection.dump);
}

}  // namespace sjoule
