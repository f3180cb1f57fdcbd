#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "api/json/policy_json.hpp"
#include "core/model/duration.hpp"
#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/file.hpp"
#include "core/system/guarded_main.hpp"
#include "core/system/local_zone.hpp"
#include "output/text/policy_text.hpp"
#include "programs/cli/moment.hpp"
#include "programs/cli/output.hpp"
#include "programs/cli/progress.hpp"
#include "programs/cli/sources.hpp"

namespace sjoule {
namespace {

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

Result<std::string> log_of(const PolicyCall& call, HttpRequest request, const Settings& settings, TextStyle style) {
    const bool is_text = call.output.format == "text";
    const std::size_t most = call.limit.value_or(is_text && call.verb == "log" ? rows_in_text : 0);
    std::vector<PolicyRecord> records;
    Text next;
    Progress progress{"reading from the hub", 0, "rows"};
    do {
        if (most > 0) request.query["limit"] = std::to_string(most - records.size());
        if (next) request.query["after"] = *next;
        auto page = fetch_json(settings, request, 4 * usual_timeout).and_then(parse_policy_log_json);
        if (!page) return fail(page.error());
        std::move(page->records.begin(), page->records.end(), std::back_inserter(records));
        progress.set_done(std::ssize(records));
        next = page->next;
    } while (next && records.size() != most);
    std::reverse(records.begin(), records.end());
    if (!is_text) return render_rows(records, call.output.format);
    return (next ? "There are earlier rows, which --limit 0 shows.\n" : "") +
           render_policy_log(records, style, local_time_zone());
}

Result<std::string> replay_of(const PolicyCall& call, HttpRequest request, const Settings& settings, TextStyle style) {
    if (!call.rules_file.empty()) {
        const auto text = read_file(call.rules_file == "-" ? "/dev/stdin" : call.rules_file);
        if (!text) return fail(text.error());
        if (text->size() >= largest_http_body)
            return fail(call.rules_file + " is over 1 MiB, and so is no file of rules.");
        request.body = *text + "\n";
    }
    const Progress progress{"the hub is replaying the jobs"};
    return fetch_json(settings, request, 1h).and_then(parse_replay_json).map([&](const ReplayReport& report) {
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

}  // namespace

int policy_command(const PolicyCall& call, const Settings& settings) {
    const auto request = request_of(call);
    if (!request) return report_failure(request.error(), exit_wrong_call);
    const auto output = Output::open(call.output, STDOUT_FILENO);
    if (!output) return report_failure(output.error());
    return exit_status(answer(call, *request, settings, output->style()).and_then([&](const std::string& text) {
        return output->write_text(text);
    }));
}

}  // namespace sjoule
