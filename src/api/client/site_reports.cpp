#include "api/client/site_reports.hpp"

#include "api/client/history.hpp"
#include "api/client/hub_client.hpp"
#include "api/json/site_json.hpp"
#include "core/system/clock.hpp"

namespace sjoule {
namespace {

Result<SiteReport> site_report_from_hub(const DumpChoice& dump, SiteQuery query, const std::string& source_options,
                                        const Settings& settings) {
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
    if (!report || source_options.empty()) return report;
    // The hub does not know by which name the caller reaches it.
    constexpr std::string_view program = "sjoule ";
    for (Lever& lever : report->savings) {
        if (lever.command.starts_with(program)) lever.command.insert(program.size(), source_options + ' ');
    }
    return report;
}

}  // namespace

Result<SiteReport> get_site_report(const DumpChoice& dump, SiteQuery query, const std::string& source_options,
                                   const Settings& settings) {
    if (dump.file.empty() && !settings.hub.address.host.empty())
        return site_report_from_hub(dump, std::move(query), source_options, settings);
    HistoryQuery everyone;
    everyone.filter.period = query.period;
    everyone.zone = query.zone;
    everyone.all_users = true;
    return History::open(dump, everyone, Detail::names, settings).map([&](const History& history) {
        SiteQuestion question{query.period, query.zone, wall_now(), query.laid_over(settings.site), query.nodes};
        question.source_options = source_options;
        return history.site(std::move(question));
    });
}

}  // namespace sjoule
