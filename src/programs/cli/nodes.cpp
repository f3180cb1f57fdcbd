
#include <algorithm>

#include "api/client/hub_client.hpp"
#include "api/json/nodes_json.hpp"
#include "core/system/clock.hpp"
#include "core/system/local_zone.hpp"
#include "core/system/log.hpp"
#include "jobs/totals/period.hpp"
#include "output/text/ledger_text.hpp"
#include "output/text/node_findings_text.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/options.hpp"

namespace sjoule {
namespace {

struct NodesCall {
    OutputChoice output;
    std::string since;
    std::string until;
};

// A node that has fallen silent keeps a row, with no figures.
bool has_readings(const Table& ledger) {
    return std::ranges::any_of(only_columns(ledger, {"meter_joules"}).rows, [](const std::vector<Cell>& row) {
        return !row.empty() && !std::holds_alternative<std::monostate>(row.front());
    });
}

bool has_only_nodes_that_were_off(const Table& ledger) {
    const auto is_unknown = [](const std::vector<Cell>& row) {
        return !row.empty() && std::holds_alternative<std::monostate>(row.front());
    };
    return !ledger.rows.empty() && std::ranges::all_of(only_columns(ledger, {"coverage"}).rows, is_unknown);
}

int run_nodes(const NodesCall& call, const Settings& settings) {
    const auto period = parse_period(call.since, call.until, local_time_zone(), wall_now());
    if (!period) return report_failure(period.error(), exit_wrong_call);
    HttpRequest request{std::string{nodes_route}, {}};
    set_period(request, *period);
    const auto rows = fetch_json(settings, request, 4 * usual_timeout).and_then(parse_nodes_json);
    if (!rows) return report_failure(rows.error());
    const Table& table = rows->ledger;
    const bool as_text = call.output.format == "text";
    if (as_text && !has_readings(table) && !has_only_nodes_that_were_off(table))
        log_line("no node has reported in this period. Try an earlier --since, or sjoule doctor on a node.");
    return exit_status(Output::open(call.output).and_then([&](const Output& output) {
        if (call.output.format == "json") return output.write_text(render_json(*rows));
        if (!as_text) return output.write(with_findings(table, rows->findings));
        return output.write_text(render_ledger(table, output.style()) +
                                 render_node_findings(rows->findings, output.style()));
    }));
}

}  // namespace

Action nodes_command(CommandLine line) {
    const auto call = std::make_shared<NodesCall>();
    add_output_options(line, call->output);
    add_period(line, call->since, call->until, "24h by default");
    line.footer("JSON and CSV also give each part, and what jobs held and used.\nExample: sjoule nodes --since 7d");
    return action_of(line, call, run_nodes);
}

}  // namespace sjoule
