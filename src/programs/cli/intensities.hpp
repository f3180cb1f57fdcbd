#pragma once

#include "core/model/accounted_job.hpp"
#include "core/model/intensity.hpp"
#include "programs/cli/commands.hpp"

// Where the command line gets the grid's intensities. Only `when` ever asks a service.
namespace sjoule {

// The settings with a command's options laid over them. An error is a wrong call.
Result<CarbonSettings> chosen_source(const CarbonSettings& settings, const SourceChoice& choice);

// Of a file or a constant.
Result<GridIntensity> local_grid(const CarbonSettings& carbon);
// The same for counting jobs' carbon, which is then unknown with a service or a file that cannot be read.
GridIntensity local_grid_if_any(const CarbonSettings& carbon);
// The same, but a file that was named on the command line must be sound.
Result<GridIntensity> grid_for_dump(const DumpChoice& dump, const AccountedHistory& history,
                                    const CarbonSettings& carbon);

// What the hub has of that period, if its source is that one or none is set here.
Result<GridIntensity> hubs_grid(const Settings& settings, const CarbonSettings& carbon, WallTime since, WallTime until);

}  // namespace sjoule
