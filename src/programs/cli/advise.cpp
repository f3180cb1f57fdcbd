#include <unistd.h>

#include "core/system/guarded_main.hpp"
#include "output/text/advice_text.hpp"
#include "programs/cli/history.hpp"
#include "programs/cli/output.hpp"

namespace sjoule {

int advise_command(const AdviseCall& call, const Settings& settings) {
    Selection selection = call.selection;
    // The hub has years of jobs, and a habit that was given up needs no advice.
    if (selection.dump.file.empty() && selection.since.empty() && selection.until.empty()) selection.since = "30d";
    const auto query = query_of(selection);
    if (!query) return report_failure(query.error(), exit_wrong_call);
    const auto output = Output::open(call.output, STDOUT_FILENO);
    if (!output) return report_failure(output.error());
    return exit_status(History::open(selection, *query, Detail::names, settings)
                           .and_then([](const History& history) { return history.habits(); })
                           .and_then([&](const Table& habits) {
                               if (call.output.format != "text") return output->write(habits);
                               return output->write_text(render_habits(habits, output->style()));
                           }));
}

}  // namespace sjoule
