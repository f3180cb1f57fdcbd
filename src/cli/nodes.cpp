#include <unistd.h>

#include "cli/output.hpp"
#include "cli/sources.hpp"
#include "model/duration.hpp"
#include "model/timestamp.hpp"
#include "system/clock.hpp"
#include "system/guarded_main.hpp"

namespace sjoule {
namespace {

// A time, or a duration before now.
std::optional<WallTime> parse_moment(const std::string& text) {
    if (const auto time = parse_timestamp(text)) return time;
    const auto ago = parse_duration(text);
    return ago ? std::optional{wall_now() - *ago} : std::nullopt;
}

}  // namespace

int nodes_command(const NodesCall& call, const Settings& settings) {
    HttpRequest request{std::string{nodes_route}, {}};
    for (const auto& [name, text] : {std::pair{"since", call.since}, std::pair{"until", call.until}}) {
        if (text.empty()) continue;
        const auto time = parse_moment(text);
        if (!time) {
            return report_failure({std::string{"--"} + name + ": '" + text +
                                   "' is neither a time such as "
                                   "2026-01-31T14:00:00Z nor a duration before now such as 8h."},
                                  exit_wrong_call);
        }
        request.query[name] = format_timestamp(*time);
    }
    // Times in this form sort as text.
    if (request.query.size() == 2 && request.query["since"] > request.query["until"]) {
        return report_failure({"the period ends before it begins. Give a --since before --until."}, exit_wrong_call);
    }
    auto table = fetch_table(settings, request, ledger_table({}, {}));
    if (!table) return report_failure(table.error());
    if (call.output.format == "text") {
        table = only_columns(*table, {"node", "meter_joules", "jobs_joules", "idle_joules", "system_joules", "quality",
                                      "scope", "coverage"});
    }
    return exit_status(
        Output::open(call.output, STDOUT_FILENO).and_then([&](const Output& output) { return output.write(*table); }));
}

}  // namespace sjoule
