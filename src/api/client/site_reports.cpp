#include "api/client/site_reports.hpp"

#include <fmt/format.h>

#include "api/client/history.hpp"
#include "api/client/hub_client.hpp"
#include "api/json/site_json.hpp"
#include "core/model/text.hpp"
#include "core/system/clock.hpp"

namespace sjoule {
namespace {

std::string shell_quoted(const std::string& word) {
    if (percent_encoded(word, "-._~/,+:=@") == word && !word.starts_with('~')) return word;
    return fmt::format("'{}'", fmt::join(split(word, '\''), R"('\'')"));
}

// Those that have a value, as the commands of the plan need them.
std::string given_options(std::initializer_list<std::pair<std::string_view, std::string>> options) {
    std::string text;
    for (const auto& [option, value] : options) {
        if (!value.empty()) add_sentence(text, fmt::format("{} {}", option, shell_quoted(value)));
    }
    return text;
}

Result<SiteReport> site_report_from_hub(const DumpChoice& dump, SiteQuery query, const Settings& settings) {
    if (!(dump.source.intensity + dump.source.region).empty()) {
        if (settings.carbon.provider != "constant") {
            return fail(
                "the hub counts the site's carbon by its own intensities. Give --intensity as one number in g/kWh, or "
                "set carbon.provider on the hub.");
        }
        query.intensity = settings.carbon.intensity;
    }
    const Progress progress{"waiting for the hub"};
    auto report = fetch_json(settings, site_request(query), 40 * usual_timeout).and_then(parse_site_json);
    if (!report || dump.cluster.empty()) return report;
    // The hub does not know by which name the caller reaches it.
    constexpr std::string_view program = "sjoule ";
    for (Lever& lever : report->savings) {
        if (lever.command.starts_with(program))
            lever.command.insert(program.size(), "-M " + shell_quoted(dump.cluster) + ' ');
    }
    return report;
}

}  // namespace

Result<SiteReport> get_site_report(const DumpChoice& dump, SiteQuery query, const Settings& settings) {
    if (dump.file.empty() && !settings.hub.address.host.empty())
        return site_report_from_hub(dump, std::move(query), settings);
    HistoryQuery everyone;
    everyone.filter.period = query.period;
    everyone.zone = query.zone;
    everyone.all_users = true;
    return History::open(dump, everyone, Detail::names, settings).map([&](const History& history) {
        SiteQuestion question{query.period, query.zone, wall_now(), query.price_per_kwh, query.pue, query.nodes};
        question.source_options = given_options({{"-M", dump.cluster},
                                                 {"--sacct", dump.file == "-" ? "FILE" : dump.file},
                                                 {"--delimiter", dump.delimiter},
                                                 {"--columns", fmt::format("{}", fmt::join(dump.columns, ","))}});
        question.grid_options =
            given_options({{"--intensity", dump.source.intensity}, {"--region", dump.source.region}});
        return history.site(std::move(question));
    });
}

}  // namespace sjoule
