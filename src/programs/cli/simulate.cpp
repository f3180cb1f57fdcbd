#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "carbon/client/simulator.hpp"
#include "core/model/quantities.hpp"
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
    bool asks_about_delays = false;
    std::string flexible;
    std::string forecast_error;
    std::uint64_t seed = 1;
    std::vector<std::string> strategies;
    bool powers_down = false;
    std::string suspend_time;
    std::string boot = "4m";
    std::string shutdown = "30s";
    std::optional<std::int64_t> units_per_node;
    std::optional<double> boot_watts;
    std::optional<double> off_watts;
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

Result<> take_time(std::string_view option, const std::string& text, std::chrono::seconds most,
                   std::chrono::seconds& into) {
    // A bare number is seconds in SuspendTime, and minutes in most of Slurm's other times.
    if (parse_integer<std::int64_t>(trim(text)).value_or(0) != 0)
        return fail(fmt::format("{0}: '{1}' has no unit. Give one, such as {1}s or {1}m.", option, text));
    return duration_option(option, text, 0s).and_then([&](std::chrono::seconds time) -> Result<> {
        if (time > most)
            return fail(fmt::format("{}: '{}' is too long. Give at most {}.", option, text, format_span(most)));
        into = time;
        return {};
    });
}

Result<> take_power_down(const SimulateCall& call, SimulationRequest& request) {
    if (!call.powers_down) return {};
    if (call.units_per_node && call.unit == "node")
        return fail("--per-node counts CPUs or GPUs. Leave it out, or give the size with --cpus or --gpus.");
    request.units_per_node = call.units_per_node;
    request.boot_watts = call.boot_watts;
    request.off_watts = call.off_watts;
    request.needs_grid = call.asks_about_delays || !call.source.intensity.empty() || !call.source.provider.empty();
    PowerDown& terms = request.scenario.power_down.emplace();
    return take_time("--power-down", call.suspend_time, std::chrono::days{30}, terms.suspend_time)
        .and_then([&] { return take_time("--boot", call.boot, 12h, terms.boot); })
        .and_then([&] { return take_time("--shutdown", call.shutdown, 12h, terms.shutdown); });
}

Result<> take_strategies(const SimulateCall& call, SimulationRequest& request) {
    if (call.strategies.empty()) return {};
    std::set<Strategy> chosen;
    for (const std::string& name : call.strategies) {
        const auto* const found = std::ranges::find(strategy_names, name);
        if (found == strategy_names.end())
            return fail(
                fmt::format("--strategy: '{}' is unknown. Choose from {}.", name, fmt::join(strategy_names, ", ")));
        const auto strategy = static_cast<Strategy>(found - strategy_names.begin());
        if (powers_down(strategy) && !call.powers_down)
            return fail(fmt::format("--strategy {} needs a time, such as --power-down 15m.", name));
        request.needs_grid = request.needs_grid || delays_jobs(strategy);
        chosen.insert(strategy);
    }
    request.scenario.strategies.assign(chosen.begin(), chosen.end());
    return {};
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
        .and_then([&] { return take_power_down(call, request); })
        .and_then([&] { return take_strategies(call, request); })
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

void add_power_down_options(CommandLine line, const std::shared_ptr<SimulateCall>& call) {
    const Option power_down = line.option("--power-down", "DURATION", &call->suspend_time,
                                          "Switch off a node that is idle this long, as Slurm's SuspendTime does")
                                  .when_given([call] { call->powers_down = true; });
    line.option("--boot", "DURATION", &call->boot, "How long a node takes to boot; 4m by default").needs(power_down);
    line.option("--shutdown", "DURATION", &call->shutdown, "Slurm's SuspendTimeout; 30s by default").needs(power_down);
    line.option("--boot-watts", "WATTS", &call->boot_watts,
                "The power of a CPU, node or GPU in a boot. The jobs' mean by default")
        .range(0.0, 1e5)
        .needs(power_down);
    line.option("--off-watts", "WATTS", &call->off_watts, "Its power when it is off. 5% of idle by default")
        .range(0.0, 1e5)
        .needs(power_down);
    line.option("--per-node", "N", &call->units_per_node, "The CPUs or GPUs of a node. As the jobs show by default")
        .range(1, largest_count)
        .needs(power_down);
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
    const auto about_delays = [call] { call->asks_about_delays = true; };
    line.option("--delay", "DURATION", &call->delay, "How long a job may wait; 24h by default")
        .when_given(about_delays);
    line.option("--flexible", "N%", &call->flexible, "How many of the jobs may wait; 100% by default")
        .when_given(about_delays);
    line.option("--forecast-error", "N%", &call->forecast_error, "The mean a day ahead; 15% by default")
        .when_given(about_delays);
    line.option("--seed", "N", &call->seed, "For the errors, and the choice of flexible jobs");
    add_power_down_options(line, call);
    line.option("--strategy", "NAMES", &call->strategies,
                "Replay only these beside no-delay, such as planner,power-down")
        .list();
    line.footer("Example: sjoule simulate --sacct year.txt --nodes 400 --intensity DE-2025.csv --power-down 15m");
    return action_of(line, call, run_simulate, &call->selection.dump);
}

}  // namespace sjoule
