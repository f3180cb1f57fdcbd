#pragma once

#include "core/model/accounted_job.hpp"
#include "core/model/intensity.hpp"
#include "settings/settings.hpp"

// The grid's intensities from a file or a constant, which need neither a hub nor a service.
namespace sjoule {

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
