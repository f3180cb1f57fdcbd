#include "carbon/client/forecast.hpp"

#include "api/client/hub_client.hpp"
#include "carbon/sources/intensity_file.hpp"
#include "carbon/sources/services.hpp"
#include "core/system/clock.hpp"
#include "core/system/file.hpp"
#include "output/terminal/progress.hpp"
#include "settings/carbon_keys.hpp"

namespace sjoule {
namespace {

std::string cache_folder() {
    if (const auto folder = environment("XDG_CACHE_HOME"); folder && folder->starts_with('/'))
        return *folder + "/sjoule";
    const auto home = environment("HOME");
    return home ? *home + "/.cache/sjoule" : "";
}

}  // namespace

// The hub is asked before a service, so that a site's users need no token and cause no requests.
Result<> find_forecast(StartAdvice& advice, const CarbonSettings& carbon, const Settings& settings, bool is_sites) {
    const bool is_here =
        carbon.provider == "constant" || (carbon.provider == "file" && (!is_sites || exists(carbon.file)));
    const auto take = [&](GridIntensity grid) { advice.grid = std::move(grid); };
    if (!is_here && !settings.hub.address.host.empty()) {
        auto hubs = hubs_grid(settings, carbon, advice.now, advice.latest + advice.run);
        if (!is_service(carbon) || (hubs && !hubs->series.empty())) return std::move(hubs).map(take);
    }
    if (carbon.provider.empty()) {
        return fail(
            "no source of intensities is set. Give --provider neso --region POSTCODE, --provider energy-charts "
            "--region de, or --intensity FILE.");
    }
    if (!is_service(carbon)) return local_grid(carbon).map(take);
    const Progress progress{"waiting for the forecast"};
    return cached_forecast(carbon, cache_folder(), wall_now()).map([&](CachedForecast forecast) {
        take({source_name(carbon), IntensitySeries{std::move(forecast.slots)}});
        if (!forecast.caveat.empty()) advice.notes.push_back(forecast.caveat);
    });
}

}  // namespace sjoule
