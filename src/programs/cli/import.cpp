#include <fmt/core.h>

#include "api/client/importer.hpp"
#include "core/system/clock.hpp"
#include "core/system/local_zone.hpp"
#include "jobs/totals/period.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/options.hpp"

namespace sjoule {
namespace {

struct ImportCall {
    OutputChoice output;
    DumpChoice dump;
    std::string since;
    std::string until;
};

Table import_table(ImportCounts counts) {
    Table table{{}, {{}}};
    for (const char* column : {"added", "updated", "unchanged", "measured", "waiting", "without_times",
                               "other_time_zone", "other_clusters", "skipped_rows"}) {
        table.columns.emplace_back(column);
        table.rows.front().emplace_back(counts[column]);
    }
    return table;
}

std::string import_text(ImportCounts counts) {
    std::string text = fmt::format("Jobs added: {}. Updated: {}. Already there: {}.\n", counts["added"],
                                   counts["updated"], counts["unchanged"]);
    for (const auto& [column, label] :
         {std::pair{"measured", "Measured by sjoule, whose figures stand"},
          std::pair{"waiting", "Left out, as they have not started"},
          std::pair{"without_times", "Left out for want of a time (add Submit and Start to the dump)"},
          std::pair{"other_time_zone",
                    "Left out, as the hub has them at other hours (set TZ to the zone that the dump was written in)"},
          std::pair{"other_clusters", "Left out, as they ran on another cluster"}}) {
        if (counts[column] > 0) text += fmt::format("{}: {}.\n", label, counts[column]);
    }
    return text;
}

bool needs_another_dump(ImportCounts counts) {
    if (counts["other_time_zone"] > 0) return true;
    return counts["without_times"] > 0 &&
           counts["added"] + counts["updated"] + counts["unchanged"] + counts["measured"] == 0;
}

int run_import(const ImportCall& call, const Settings& settings) {
    const auto period = parse_period(call.since, call.until, local_time_zone(), wall_now());
    if (!period) return report_failure(period.error(), exit_wrong_call);
    if (settings.hub.address.host.empty()) {
        return report_failure(
            {"import needs a hub. Put its host under [hub] in /etc/sjoule/sjoule.toml. To read a dump "
             "without one: sjoule jobs --sacct FILE"});
    }
    const auto output = Output::open(call.output);
    if (!output) return report_failure(output.error());
    const auto counts = import_jobs(call.dump, *period, settings);
    if (!counts) return report_failure(counts.error());
    const auto written =
        call.output.format == "text" ? output->write_text(import_text(*counts)) : output->write(import_table(*counts));
    return written && needs_another_dump(*counts) ? exit_failure : exit_status(written);
}

}  // namespace

Action import_command(CommandLine line) {
    const auto call = std::make_shared<ImportCall>();
    add_output_options(line, call->output);
    add_dump_options(line, call->dump, "--sacct,FILE");
    add_period(line, call->since, call->until, "365d, or all of a dump, by default");
    line.footer(
        "Importing twice changes nothing, and sjoule's own measurements stand.\n"
        "Example: sjoule import --since 2025-01");
    return action_of(line, call, run_import, &call->dump);
}

}  // namespace sjoule
