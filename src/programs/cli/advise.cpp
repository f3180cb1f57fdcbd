
#include "api/client/history.hpp"
#include "output/text/advice_text.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/options.hpp"

namespace sjoule {
namespace {

struct AdviseCall {
    OutputChoice output;
    Selection selection;
};

int run_advise(const AdviseCall& call, const Settings& settings) {
    Selection selection = call.selection;
    // The hub has years of jobs, and a habit that was given up needs no advice.
    if (selection.dump.file.empty() && selection.since.empty() && selection.until.empty()) selection.since = "30d";
    const auto query = query_of(selection);
    if (!query) return report_failure(query.error(), exit_wrong_call);
    const auto output = Output::open(call.output);
    if (!output) return report_failure(output.error());
    return exit_status(History::open(selection.dump, *query, Detail::names, settings)
                           .and_then(&History::habits)
                           .and_then([&](const Table& habits) {
                               if (call.output.format != "text") return output->write(habits);
                               return output->write_text(render_habits(habits, output->style()));
                           }));
}

}  // namespace

Action advise_command(CommandLine line) {
    const auto call = std::make_shared<AdviseCall>();
    add_output_options(line, call->output);
    add_selection(line, call->selection, "30d, or all of a dump, by default");
    line.footer("Example: sjoule advise --account chem");
    return action_of(line, call, run_advise, &call->selection.dump);
}

}  // namespace sjoule
