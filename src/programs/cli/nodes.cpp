#include <unistd.h>

#include <algorithm>

#include "core/system/clock.hpp"
#include "core/system/guarded_main.hpp"
#include "core/system/local_zone.hpp"
#include "core/system/log.hpp"
#include "programs/cli/moment.hpp"
#include "programs/cli/output.hpp"
#include "programs/cli/sources.hpp"

namespace sjoule {
namespace {

// A node that has fallen silent keeps a row, with no figures.
bool has_readings(const Table& ledger) {
    return std::ranges::any_of(only_columns(ledger, {"meter_joules"}).rows, [](const std::vector<Cell>& row) {
        return !row.empty() && !std::holds_alternative<std::monostate>(row.front());
    });
}

}  // namespace

int nodes_command(const NodesCall& call, const Settings& settings) {
    const auto period = parse_period(call.since, call.until, local_time_zone(), wall_now());
    if (!period) return report_failure(period.error(), exit_wrong_call);
    HttpRequest request{std::string{nodes_route}, {}};
    set_period(request, *period);
    auto table = fetch_table(settings, request, ledger_table({}, {}));
    if (!table) return report_failure(table.error());
    if (call.output.format == "text") {
        if (!has_readings(*table))
            log_line("no node has reported in this period. Try an earlier --since, or sjoule doctor on a node.");
        table = only_columns(*table, {"node", "meter_joules", "jobs_joules", "idle_joules", "system_joules", "quality",
                                      "scope", "coverage"});
    }
    return exit_status(
        Output::open(call.output, STDOUT_FILENO).and_then([&](const Output& output) { return output.write(*table); }));
}

}  // namespace sjoule
