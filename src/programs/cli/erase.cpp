#include "api/client/hub_client.hpp"
#include "api/json/json.hpp"
#include "core/system/clock.hpp"
#include "core/system/local_zone.hpp"
#include "output/terminal/progress.hpp"
#include "output/text/erasure_text.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/options.hpp"

namespace sjoule {
namespace {

struct EraseCall {
    OutputChoice output;
    std::string login;
    std::string until;
    bool yes = false;
};

int run_erase(const EraseCall& call, const Settings& settings) {
    const auto period = parse_period("", call.until, local_time_zone(), wall_now());
    if (!period) return report_failure(period.error(), exit_wrong_call);
    const auto output = Output::open(call.output);
    if (!output) return report_failure(output.error());
    HttpRequest request{"/api/v1/erase", {{"login", call.login}}, "{}"};
    set_period(request, *period);
    if (call.yes) request.query["yes"] = "1";
    const auto reply = with_progress(call.yes ? "the hub is erasing" : "the hub is searching its store",
                                     [&] { return fetch_reply(settings, request, 12h); });
    if (!reply && call.yes)
        return report_failure(
            {reply.error().message + ". The erasure may not be finished. Run the same command again."});
    const auto table = reply.and_then([](const HttpReply& answer) { return parse_table_json(answer.body); });
    if (!table) return report_failure(table.error());
    return exit_status(call.output.format == "text" ? output->write_text(render_erasure(*table))
                                                    : output->write(*table));
}

}  // namespace

Action erase_command(CommandLine line) {
    const auto call = std::make_shared<EraseCall>();
    line.option("login", "LOGIN", &call->login, "The person's login, or a uid if the jobs have no login").required();
    line.flag("--yes", call->yes, "Erase. Without it, the command only shows what it would do");
    line.option("--until", "TIME", &call->until, "Keep the jobs submitted from then on, if a new person has the login");
    add_output_options(line, call->output);
    line.footer(
        "The accounts keep their totals. An erasure cannot be undone. If it is interrupted, run it again.\n"
        "Example: sjoule erase alice");
    return action_of(line, call, run_erase);
}

}  // namespace sjoule
