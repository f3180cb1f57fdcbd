#include "api/client/hub_client.hpp"
#include "api/http/history_routes.hpp"
#include "api/json/json.hpp"
#include "output/text/budget_text.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/options.hpp"

namespace sjoule {
namespace {

struct BudgetCall {
    OutputChoice output;
    Selection selection;
};

int run_budget(const BudgetCall& call, const Settings& settings) {
    const auto query = query_of(call.selection);
    if (!query) return report_failure(query.error(), exit_wrong_call);
    if (settings.hub.address.host.empty())
        return report_failure(
            {"budgets are kept by a hub, and none is set. Put its host under [hub] in /etc/sjoule/sjoule.toml."});
    const auto output = Output::open(call.output);
    if (!output) return report_failure(output.error());
    const auto budgets =
        fetch_json(settings, history_route(budgets_route, *query), 20 * usual_timeout).and_then(parse_budgets_json);
    if (!budgets) return report_failure(budgets.error());
    if (call.output.format == "text") return exit_status(output->write_text(render_budgets(*budgets, output->style())));
    return exit_status(output->write(budgets_table(*budgets)));
}

}  // namespace

Action budget_command(CommandLine line) {
    const auto call = std::make_shared<BudgetCall>();
    line.option("-A,--account", "NAMES", &call->selection.accounts, "Only these projects'").list();
    line.option("-S,--since", "WHEN", &call->selection.since, "Budgets that reach past this time. Now by default");
    line.option("-E,--until", "WHEN", &call->selection.until,
                "Budgets that begin before it; of one that repeats, the last such period");
    add_output_options(line, call->output);
    line.footer(
        "Each budget is shown for its own whole period. A budget blocks no job.\nExample: sjoule budget --account "
        "chem");
    return action_of(line, call, run_budget);
}

}  // namespace sjoule
