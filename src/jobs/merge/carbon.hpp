#pragma once

#include "carbon/planner/footprint.hpp"
#include "core/model/carbon_plan.hpp"

namespace sjoule {

// For a job of which only the total is known. Empty if its times are not.
PowerShape even_shape(const JobSummary& job);

// `grid` has no source if the site has none.
CarbonFigures carbon_of(const JobSummary& job, const PowerShape& shape, const GridIntensity& grid,
                        const std::optional<CarbonPlan>& plan, const SiteSettings& site);

// With its power taken to be even, unless a shape is given.
void set_carbon(Job& job, const GridIntensity& grid, const SiteSettings& site, const PowerShape& shape = {});

}  // namespace sjoule
