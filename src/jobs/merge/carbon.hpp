#pragma once

#include "carbon/planner/footprint.hpp"
#include "core/model/job.hpp"
#include "core/model/job_summary.hpp"

namespace sjoule {

// For a job of which only the total is known. Empty if its times are not.
PowerShape even_shape(const JobRecord& job);

// `grid` has no source if the site has none.
CarbonFigures carbon_of(const JobRecord& job, const PowerShape& shape, const GridIntensity& grid,
                        const std::optional<CarbonPlan>& plan, const SiteSettings& site);

// With its power taken to be even, unless a shape is given.
void set_carbon(Job& job, const GridIntensity& grid, const SiteSettings& site, const PowerShape& shape = {});

// Sets a summary's intensity as if it had drawn its energy evenly.
void set_even_intensity(JobSummary& job, const IntensitySeries& grid);

}  // namespace sjoule
