#pragma once

#include <atomic>

#include "core/model/intensity.hpp"
#include "core/model/result.hpp"
#include "settings/settings.hpp"

// The services that publish intensities.
namespace sjoule {

struct GridQuestion {
    enum class Kind : std::uint8_t { forecast, last_day, past };

    Kind kind = Kind::forecast;
    WallTime from;  // Now, but for the past.
    WallTime to{};
};

struct GridService {
    std::string_view provider;
    std::string_view url;
    std::string (*target)(const CarbonSettings&, const GridQuestion&);
    std::string_view token_header;  // Empty if it needs none.
    std::chrono::days longest_period;
    std::chrono::seconds least_pause;
    std::chrono::sys_days first_day;
};

// Null for a file or a constant.
const GridService* service_of(const CarbonSettings& carbon);

// From carbon.token_file or $SJOULE_CARBON_TOKEN. Empty for a source that needs none.
Result<std::string> read_carbon_token(const CarbonSettings& carbon);

struct GridFailure {
    std::string message;
    std::optional<std::chrono::seconds> asked_pause{};  // Set if it was asked too often.
    unsigned status = 0;                                // Of its reply, if that was a refusal.
};

using GridAnswer = tl::expected<IntensitySlots, GridFailure>;

// One request. Only the past may be answered with no slots.
GridAnswer ask_service(const CarbonSettings& carbon, const std::string& token, const GridQuestion& question,
                       const std::atomic<bool>& abandon = false);

// After that many failures in a row.
std::chrono::seconds back_off(int failures, const GridFailure& last, std::chrono::seconds longest = 1h);

struct CachedForecast {
    IntensitySlots slots;
    std::string caveat{};  // If it is an old one, why.
};

// The service's forecast, asked for at most once in carbon.refresh, and less and less often while it fails.
// What it needs to remember is kept in `folder`; if that cannot be written, the service is simply asked.
Result<CachedForecast> cached_forecast(const CarbonSettings& carbon, const std::string& folder, WallTime now);

}  // namespace sjoule
