#include <fmt/core.h>

#include "carbon/client/simulator.hpp"
#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"
#include "jobs/totals/period.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/options.hpp"

namespace sjoule {
namespace {

struct SimulateCall {
    OutputChoice output;
    SourceChoice source;
    Selection selection;
    std::string swf;
    std::string unit = "CPU";
    std::optional<std::int64_t> size;
    std::string load;
    std::optional<double> idle_watts;
    std::string start;
    std::string delay = "24h";
    std::string flexible;
    std::string forecast_error;
    std::uint64_t seed = 1;
};

// "30%" or "0.3".
Result<> take_share(std::string_view option, std::string_view text, double least, double most, double& into) {
    if (text.empty()) return {};
    const bool is_percent = text.ends_with('%');
    into = parse_integer<double>(is_percent ? text.substr(0, text.size() - 1) : text).value_or(-1) /
           (is_percent ? 100 : 1);
    if (into >= least && into <= most) return {};
    return fail(fmt::format("{}: '{}' is not a share from {:g}% to {:g}%.", option, text, least * 100, most * 100));
}

Result<SimulationRequest> simulation_request_of(const SimulateCall& call, const Settings& settings) {
    SimulationRequest request;
    Scenario& scenario = request.scenario;
    scenario.pue = settings.site.pue;
    scenario.seed = call.seed;
    scenario.terms = {settings.carbon.min_saving, settings.carbon.fill};
    request.swf = call.swf;
    request.dump = call.selection.dump;
    request.unit = call.unit;
    request.size = call.size;
    request.idle_watts = call.idle_watts;
    request.start = parse_timestamp(call.start);
    if (!call.start.empty() && !request.start)
        return fail("--start: '" + call.start + "' is not a date such as 2026-01-31.");
    if (!call.swf.empty() && call.unit != "CPU") return fail("SWF counts only processors. Give the size with --cpus.");
    return take_share("--load", call.load, 0.01, 2, request.load)
        .and_then([&] { return take_share("--flexible", call.flexible, 0, 1, scenario.flexible_share); })
        .and_then([&] { return take_share("--forecast-error", call.forecast_error, 0, 0.5, scenario.forecast_error); })
        .and_then([&] { return duration_option("--delay", call.delay, 0s); })
        .and_then([&](std::chrono::seconds delay) {
            scenario.allowance = delay;
            return chosen_source(settings.carbon, call.source);
        })
        .and_then([&](const CarbonSettings& carbon) {
            request.carbon = carbon;
            return query_of(call.selection);
        })
        .map([&](const HistoryQuery& query) {
            request.query = query;
            request.query.all_users = true;
            return request;
        });
}

int run_simulate(const SimulateCall& call, const Settings& settings) {
    const auto request = simulation_request_of(call, settings);
    if (!request) return report_failure(request.error(), exit_wrong_call);
    const auto report = simulate_past_jobs(*request, settings);
    if (!report) return report_failure(report.error());
    return exit_status(Output::open(call.output).and_then([&](const Output& output) {
        if (call.output.format == "text") return output.write_text(render_simulation(*report, output.style()));
        for (const std::string& note : report->notes) log_line(note);
        return output.write(simulation_table(*report));
    }));
}

}  // namespace

Action simulate_command(CommandLine line) {
    const auto call = std::make_shared<SimulateCall>();
    Selection& selection = call->selection;
    add_output_options(line, call->output);
    const Option dump = add_dump_options(line, selection.dump);
    const Option swf =
        line.option("--swf", "FILE", &call->swf, "Read the jobs from a file in the Standard Workload Format")
            .excludes(dump);
    line.option("-p,--partition", "NAMES", &selection.partitions, "Only the jobs in these partitions")
        .list()
        .excludes(swf);
    add_period(line, selection.since, selection.until, "All, or from sacct 30d, by default");
    add_source(line, call->source, "Which of that file's regions");
    std::vector sizes{
        line.option("--load", "N%", &call->load, "Make the cluster so large that the jobs keep this much busy")};
    for (const auto& [name, unit] : {std::pair{"--cpus", "CPU"}, {"--nodes", "node"}, {"--gpus", "GPU"}}) {
        Option size =
            line.option(name, "N", &call->size, std::string{"Or give its size, and count jobs in "} + unit + "s");
        size.range(1, largest_count).when_given([call, chosen = unit] { call->unit = chosen; });
        for (const Option other : sizes) size.excludes(other);
        sizes.push_back(size);
    }
    line.option("--idle-watts", "WATTS", &call->idle_watts, "Of one of those when idle. By the site's model by default")
        .range(0.0, 1e5);
    line.option("--start", "DATE", &call->start, "Move the jobs by whole days, to begin on this one");
    line.option("--delay", "DURATION", &call->delay, "How long a job may wait; 24h by default");
    line.option("--flexible", "N%", &call->flexible, "How many of the jobs may wait; 100% by default");
    line.option("--forecast-error", "N%", &call->forecast_error, "The mean a day ahead; 15% by default");
    line.option("--seed", "N", &call->seed, "For the errors, and the choice of flexible jobs");
    line.footer("Example: sjoule simulate --sacct year.txt --nodes 400 --intensity DE-2025.csv --flexible 30%");
    return action_of(line, call, run_simulate, &call->selection.dump);
}

}  // namespace sjoule
