#pragma once

#include "core/model/accounted_job.hpp"
#include "core/model/intensity.hpp"
#include "core/model/result.hpp"
#include "core/model/time_zone.hpp"
#include "settings/settings.hpp"

namespace sjoule {

struct PriceChoice {
    std::string currency;
    TimeZone usual_zone;  // Of times that name none.
};

// Which of a file's series is meant.
struct SeriesChoice {
    std::string region;
    std::string emissions = "lifecycle";
    // Set for a file of prices. Its slots then have the price of a kWh in place of an intensity.
    std::optional<PriceChoice> prices{};
};

struct IntensityFile {
    IntensitySlots slots;
    bool is_utc_assumed = false;
};

// CSV or JSON, also as a service gives it. One bad row refuses all, since the slots beside it would grow over it.
Result<IntensityFile> parse_intensities(std::string_view bytes, const SeriesChoice& choice);

// Of the provider "file" or "constant". An error names the file.
Result<IntensityFile> local_intensities(const CarbonSettings& carbon);

// The grid's intensities from a file or a constant, which need neither a hub nor a service.

// What the user chose in place of the source in the settings.
struct SourceChoice {
    std::string provider;
    std::string region;
    std::string intensity;  // A file, or a number.
};

// The settings with a command's options laid over them. An error is a wrong call.
Result<CarbonSettings> chosen_source(const CarbonSettings& settings, const SourceChoice& choice);

// Of a file or a constant.
Result<GridIntensity> local_grid(const CarbonSettings& carbon);
// The same for counting jobs' carbon, which is then unknown with a service or a file that cannot be read.
GridIntensity local_grid_if_any(const CarbonSettings& carbon);
// The same, but a file that was named on the command line must be sound.
Result<GridIntensity> grid_for_dump(const SourceChoice& source, const AccountedHistory& history,
                                    const CarbonSettings& carbon);

}  // namespace sjoule
