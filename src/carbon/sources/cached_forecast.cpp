#include <fmt/core.h>

#include "carbon/sources/services.hpp"
#include "core/model/quantities.hpp"
#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "settings/carbon_keys.hpp"

namespace sjoule {
namespace {

// A line of three times and counts, a line for the last failure, and a line for each slot.
struct ForecastCache {
    WallTime fetched;
    WallTime next_try;
    int failures = 0;
    std::string failure;
    IntensitySlots slots;
};

// Whatever cannot be read is forgotten.
ForecastCache read_cache(const std::string& path) {
    const std::string text = read_file(path).value_or("");
    const auto lines = split(text, '\n');
    ForecastCache cache;
    for (std::size_t i = 0; i + 1 < lines.size(); ++i) {
        const auto fields = words(lines[i]);
        if (i == 1) {
            cache.failure = lines[i];
            continue;
        }
        if (fields.size() != 3) return {};
        const auto first = parse_integer<std::uint32_t>(fields[0]);
        const auto second = parse_integer<std::uint32_t>(fields[1]);
        const auto third = parse_integer<double>(fields[2]);
        if (!first || !second || !(third >= 0 && third < 1e6)) return {};
        if (i == 0) {
            cache = {from_unix_seconds(*first), from_unix_seconds(*second), static_cast<int>(*third), {}, {}};
        } else {
            cache.slots.push_back({from_unix_seconds(*first), from_unix_seconds(*second), *third, true});
        }
    }
    return cache;
}

Result<> write_cache(const ForecastCache& cache, const std::string& path) {
    std::string text = fmt::format("{} {} {}\n{}\n", to_unix_seconds(cache.fetched), to_unix_seconds(cache.next_try),
                                   cache.failures, printable(cache.failure));
    for (const IntensitySlot& slot : cache.slots) {
        text += fmt::format("{} {} {}\n", to_unix_seconds(slot.from), to_unix_seconds(slot.to), slot.intensity);
    }
    return make_folders(parent_of(path), 0700).and_then([&] { return replace_file(path, text, 0600); });
}

}  // namespace

Result<CachedForecast> cached_forecast(const CarbonSettings& carbon, const std::string& folder, WallTime now) {
    const auto token = read_carbon_token(carbon);
    if (!token) return fail(token.error());
    // A mended token or address must not wait out the pause of the wrong one.
    const std::size_t name = std::hash<std::string>{}(fmt::format("{} {} {}", source_key(carbon), carbon.url, *token));
    const std::string path = fmt::format("{}/forecast-{:016x}", folder, name);
    ForecastCache cache = folder.empty() ? ForecastCache{} : read_cache(path);
    if (now >= cache.next_try || cache.next_try > now + 25h) {
        if (auto slots = ask_service(carbon, *token, {GridQuestion::Kind::forecast, now})) {
            cache = {now, now + carbon.refresh, 0, "", std::move(*slots)};
        } else {
            cache.next_try = now + back_off(++cache.failures, slots.error());
            cache.failure = slots.error().message;
        }
        if (!folder.empty()) std::ignore = write_cache(cache, path);
    }
    if (cache.failures == 0) return CachedForecast{cache.slots};
    if (cache.slots.empty() || cache.slots.back().to <= now) {
        return fail(fmt::format("{} Try again in {}.", cache.failure,
                                format_duration(std::ceil(to_seconds(cache.next_try - now)))));
    }
    return CachedForecast{cache.slots, fmt::format("{} This is its forecast of {} ago.", cache.failure,
                                                   format_duration(to_seconds(now - cache.fetched)))};
}

}  // namespace sjoule
