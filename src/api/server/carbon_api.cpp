#include "api/server/handlers.hpp"
#include "core/model/timestamp.hpp"
#include "core/system/clock.hpp"
#include "settings/carbon_keys.hpp"

namespace sjoule {

HttpResult<HttpReply> get_intensities(const RequestContext& request) {
    const HttpRequest& http = request.http;
    const CarbonSettings& carbon = request.hub.settings.carbon;
    if (carbon.provider.empty())
        return http_error(not_found, "the hub has no source of intensities. Set carbon.provider.");
    const std::string source = source_key(carbon);
    if (http.argument("source").value_or(source) != source) return http_error(not_found, "the hub has another source.");
    const WallTime now = wall_now();
    const auto since = http.time_argument("since", now);
    const auto until = http.time_argument("until", WallTime::max());
    const auto by = http.time_argument("by", now);
    if (!since || !until || !by)
        return http_error(bad_request, "since, until and by must be times such as 2026-01-31T14:00:00Z");

    const bool as_issued = http.path == forecast_route;
    std::pair<WallTime, IntensitySlots> found;
    const auto read = request.hub.queries.read([&](const StoreReader& store) {
        found = as_issued ? store.forecast(source, *by) : std::pair{now, store.intensities(source, *since, *until)};
    });
    if (!read) return http_error(unavailable, read.error().message);
    Table table{{"from", "to", "intensity", as_issued ? "issued" : "basis"}, {}};
    for (const IntensitySlot& slot : found.second) {
        const char* basis = slot.is_forecast ? "forecast" : "actual";
        table.rows.push_back({format_timestamp(slot.from), format_timestamp(slot.to), slot.intensity,
                              as_issued ? format_timestamp(found.first) : basis});
    }
    return as_json(table);
}

}  // namespace sjoule
