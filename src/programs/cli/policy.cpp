#include <fmt/format.h>

#include <algorithm>

#include "api/client/hub_client.hpp"
#include "api/json/policy_json.hpp"
#include "core/model/duration.hpp"
#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/file.hpp"
#include "core/system/local_zone.hpp"
#include "jobs/totals/period.hpp"
#include "output/terminal/progress.hpp"
#include "output/text/policy_text.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/options.hpp"

namespace sjoule {
namespace {

struct PolicyCall {
    OutputChoice output;
    std::string verb;
    std::string job;
    std::string user;
    std::string since;
    std::string until;
    std::optional<std::size_t> limit;
    std::string message;
    std::string length;
    std::string rules_file;
    std::string rule;
    std::string thresholds;
    bool totals = false;
};

constexpr std::size_t rows_in_text = 30;

// "60,80,100", or "60:140:20" for those from 60 to 140 in steps of 20.
Result<std::string> thresholds_in(const std::string& text) {
    const auto parts = split(text, ':');
    if (parts.size() < 2) return text;
    const auto number = [&](std::size_t i) {
        return parts.size() == 3 ? parse_integer<double>(parts[i]).value_or(0) : 0;
    };
    const double steps = (number(1) - number(0)) / number(2);
    const bool is_range = number(2) > 0 && steps >= 0 && steps < 20;
    if (!is_range)
        return fail("--thresholds is a list such as 60,80,100, or FROM:TO:STEP such as 60:140:20, of up to 20 values.");
    std::string list;
    for (int i = 0; i <= steps + 1e-6; ++i) list += fmt::format("{}{:g}", i > 0 ? "," : "", number(0) + i * number(2));
    return list;
}

Result<HttpRequest> request_of(const PolicyCall& call) {
    const bool only_reads = call.verb == "status" || call.verb == "log";
    HttpRequest request{std::string{policy_routes} + call.verb, {}, only_reads ? "" : "{}"};
    const auto period = parse_period(call.since, call.until, local_time_zone(), wall_now());
    const auto thresholds = period.and_then([&](const Period&) { return thresholds_in(call.thresholds); });
    if (!thresholds) return fail(thresholds.error());
    if (const auto id = job_id_in(call.job); !id && !call.job.empty()) return fail(id.error());
    if (call.verb == "exempt" && (!parse_duration(call.length) || (parse_integer<unsigned>(call.length) > 0U)))
        return fail("--for: '" + call.length + "' is not a duration with its unit, such as 4h.");
    set_period(request, *period);
    for (const auto& [name, value] : {std::pair{"job", call.job},
                                      {"user", call.user},
                                      {"for", call.length},
                                      {"message", call.message},
                                      {"rule", call.rule},
                                      {"file", call.rules_file},
                                      {"thresholds", *thresholds}}) {
        if (!value.empty()) request.query[name] = value;
    }
    return request;
}

Result<std::string> log_of(const PolicyCall& call, const HttpRequest& request, const Settings& settings,
                           TextStyle style) {
    const bool is_text = call.output.format == "text";
    const std::size_t most = call.limit.value_or(is_text && call.verb == "log" ? rows_in_text : 0);
    auto log = fetch_policy_log(settings, request, most);
    if (!log) return fail(log.error());
    std::ranges::reverse(log->records);
    if (!is_text) return render_rows(log->records, call.output.format);
    return (log->next ? "There are earlier rows, which --limit 0 shows.\n" : "") +
           render_policy_log(log->records, style, local_time_zone());
}

Real share_replayed(const Settings& settings) {
    const auto table = fetch_table(settings, {std::string{policy_routes} + "progress", {}}, {}, 1s);
    const bool has_cell = table && !table->rows.empty() && !table->rows[0].empty();
    const double* share = has_cell ? std::get_if<double>(table->rows[0].data()) : nullptr;
    return share != nullptr ? Real{*share} : std::nullopt;
}

Result<std::string> replay_of(const PolicyCall& call, HttpRequest request, const Settings& settings, TextStyle style) {
    if (!call.rules_file.empty()) {
        const auto text = read_file(call.rules_file == "-" ? "/dev/stdin" : call.rules_file);
        if (!text) return fail(text.error());
        if (text->size() >= largest_http_body)
            return fail(call.rules_file + " is over 1 MiB, and so is no file of rules.");
        request.body = *text + "\n";
    }
    const Progress progress{"the hub is replaying the jobs", [&] { return share_replayed(settings); }};
    return fetch_json(settings, request, 12h).and_then(parse_replay_json).map([&](const ReplayReport& report) {
        const std::string& format = call.output.format;
        if (format == "text") return render_replay(report, style);
        return call.totals || !call.thresholds.empty() ? render_rows(report.totals, format)
                                                       : render_rows(report.decisions, format);
    });
}

Result<std::string> answer(const PolicyCall& call, const HttpRequest& request, const Settings& settings,
                           TextStyle style) {
    if (call.verb == "replay") return replay_of(call, request, settings, style);
    if (call.verb != "status") return log_of(call, request, settings, style);
    return fetch_json(settings, request, 4 * usual_timeout)
        .and_then(parse_policy_status_json)
        .map([&](const PolicyStatus& status) {
            return call.output.format == "text" ? render_policy_status(status, style)
                                                : render_rows(status.jobs, call.output.format);
        });
}

int run_policy(const PolicyCall& call, const Settings& settings) {
    const auto request = request_of(call);
    if (!request) return report_failure(request.error(), exit_wrong_call);
    const auto output = Output::open(call.output);
    if (!output) return report_failure(output.error());
    return exit_status(answer(call, *request, settings, output->style()).and_then([&](const std::string& text) {
        return output->write_text(text);
    }));
}

}  // namespace

Action policy_command(CommandLine line) {
    const auto call = std::make_shared<PolicyCall>();
    line.footer("All but log are for root and hub.admins.\nExample: sjoule policy status");
    const auto add_verb = [&](const std::string& verb, const std::string& help, const std::string& example) {
        CommandLine command = line.subcommand(verb, help, [call, verb] { call->verb = verb; });
        add_output_options(command, call->output);
        add_cluster(command);
        command.footer("Example: sjoule policy " + verb + example);
        return command;
    };
    const auto add_message = [&](CommandLine command, const std::string& help) {
        command.option("-m,--message", "TEXT", &call->message, help);
        return command;
    };
    add_verb("status", "Rank the running jobs by the GPU-hours that they have wasted", "");

    CommandLine log = add_verb("log", "List the decisions, each with its evidence", " --since 7d");
    add_job(log, call->job, "Only this job's, or an array's");
    log.option("-u,--user", "NAME", &call->user, "Only this user's");
    add_period(log, call->since, call->until, "All by default");
    log.option("--limit", "N", &call->limit, "The latest this many; 0 is all. Text shows 30 by default")
        .range(0, largest_count);

    CommandLine replay = add_verb("replay", "Show what rules would have done to past jobs",
                                  " --rules new.toml --since 30d --thresholds 60:140:20");
    replay.option("--rules", "FILE", &call->rules_file, "A file with [policy]. The rules in force by default");
    replay.option("--rule", "NAME", &call->rule, "Only this one of them");
    replay.option("--thresholds", "LIST", &call->thresholds, "Try each of 60,80,100 or FROM:TO:STEP in one rule");
    replay.flag("--totals", call->totals, "In JSON and CSV, give the totals and not each decision");
    add_period(replay, call->since, call->until, "30d by default");

    const CommandLine notify = add_message(
        add_verb("notify", "Mail a job's owner a warning now, which cancels nothing", " 48211"), "Add this to it");
    add_job(notify, call->job, "A running job").required();
    CommandLine exempt =
        add_message(add_verb("exempt", "Keep every rule off a job for a time", " 48211 --for 4h"), "Why, for the log");
    add_job(exempt, call->job, "A job, or all of an array").required();
    exempt.option("--for", "DURATION", &call->length, "How long from now; 0s ends an exemption").required();
    add_message(add_verb("pause", "Cancel nothing until it is resumed", " -m 'scratch is down'"), "Why, for the log");
    add_message(add_verb("resume", "End a pause, whether by hand or by the hourly limit", ""), "Why, for the log");
    return [line, call] { return call->verb.empty() ? line.show_help() : action_of(line, call, run_policy)(); };
}

}  // namespace sjoule
