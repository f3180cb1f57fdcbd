#include <unistd.h>

#include "api/json/json.hpp"
#include "carbon/planner/start_advice.hpp"
#include "carbon/sources/cached_forecast.hpp"
#include "core/system/clock.hpp"
#include "core/system/file.hpp"
#include "core/system/guarded_main.hpp"
#include "core/system/local_zone.hpp"
#include "output/text/when_text.hpp"
#include "programs/cli/intensities.hpp"
#include "programs/cli/moment.hpp"
#include "programs/cli/output.hpp"
#include "programs/cli/progress.hpp"
#include "settings/carbon_keys.hpp"

namespace sjoule {
namespace {

std::string cache_folder() {
    if (const auto folder = environment("XDG_CACHE_HOME"); folder && folder->starts_with('/'))
        return *folder + "/sjoule";
    const auto home = environment("HOME");
    return home ? *home + "/.cache/sjoule" : "";
}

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

Result<> print(const StartAdvice& advice, const OutputChoice& choice, const TimeZone& zone) {
    const auto output = Output::open(choice, STDOUT_FILENO);
    if (!output) return fail(output.error());
    if (choice.format == "text") return output->write_text(render_start(advice, zone, output->style()));
    for (const std::string& note : advice.notes) log_line(note);
    if (choice.format == "begin") return output->write_text(begin_value(advice, zone) + "\n");
    const Table table = start_table(advice);
    return choice.format == "json" ? output->write_text(render_json_object(table)) : output->write(table);
}

}  // namespace

int when_command(const WhenCall& call, const Settings& settings) {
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

}  // namespace sjoule
