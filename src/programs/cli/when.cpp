
#include "api/json/json.hpp"
#include "carbon/client/forecast.hpp"
#include "core/system/clock.hpp"
#include "core/system/local_zone.hpp"
#include "jobs/totals/period.hpp"
#include "output/text/carbon_text.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/options.hpp"
#include "settings/grid_providers.hpp"

namespace sjoule {
namespace {

struct WhenCall {
    OutputChoice output;
    SourceChoice source;
    std::string time;
    std::string delay = "24h";
    std::string now;
};

Result<> print(const StartAdvice& advice, const OutputChoice& choice, const TimeZone& zone) {
    const auto output = Output::open(choice);
    if (!output) return fail(output.error());
    if (choice.format == "text") return output->write_text(render_start(advice, zone, output->style()));
    for (const std::string& note : advice.notes) log_line(note);
    if (choice.format == "begin") return output->write_text(begin_value(advice, zone) + "\n");
    const Table table = start_table(advice);
    return choice.format == "json" ? output->write_text(render_json_object(table)) : output->write(table);
}

int run_when(const WhenCall& call, const Settings& settings) {
    const TimeZone zone = local_time_zone();
    const auto carbon = chosen_source(settings.carbon, call.source);
    const auto run = duration_option("--time", call.time, 1s);
    const auto delay = duration_option("--delay", call.delay, 0s);
    const auto now = moment_option("--now", call.now.empty() ? "now" : call.now, zone, wall_now());
    if (!carbon || !now) return report_failure(carbon ? now.error() : carbon.error(), exit_wrong_call);
    if (!run || !delay) return report_failure(run ? delay.error() : run.error(), exit_wrong_call);

    StartAdvice advice{{}, *now, *now + *delay, *run, {}, {}};
    return exit_status(find_forecast(advice, *carbon, settings, call.source.intensity.empty())
                           .and_then([&] { return choose_start(advice); })
                           .and_then([&] { return print(advice, call.output, zone); }));
}

}  // namespace

Action when_command(CommandLine line) {
    const auto call = std::make_shared<WhenCall>();
    line.option("-t,--time", "DURATION", &call->time, "How long the job runs").required();
    line.option("--delay", "DURATION", &call->delay, "How long it may wait; 24h by default");
    const Option file =
        add_source(line, call->source, "A postcode or region's number for NESO, else a zone, country or column");
    line.choice("--provider", call->source.provider, grid_provider_names(), "The site's by default").excludes(file);
    line.option("--now", "TIME", &call->now, "Answer as if it were this time");
    add_output_options(line, call->output, {"text", "json", "csv", "begin"},
                       "text by default; begin is just the value for sbatch --begin");
    line.footer("Example: sjoule when --time 4h --delay 24h --provider neso --region OX1");
    return action_of(line, call, run_when);
}

}  // namespace sjoule
