#pragma once

#include "api/client/accounting.hpp"
#include "core/model/job.hpp"
#include "core/model/job_request.hpp"

// One job for a command, with the price and the intensities that the call names.
namespace sjoule {

// Finds one job in a dump if one is named, or else at the hub, this node's agent or sacct. Errors quote `typed_id`.
Result<Job> find_job(const JobRequest& request, const std::string& typed_id, const DumpChoice& dump,
                     const Settings& settings);

// Gives a job its cost at a price from the command line, if there is one.
void set_price(Job& job, Real price_per_kwh, const Settings& settings);

// For jobs that a hub or an agent gives. Empty unless the call names intensities.
Result<std::optional<GridIntensity>> chosen_grid(const SourceChoice& source, const Settings& settings);

// The PUE is the hub's, if it counts carbon.
void recount_carbon(Job& job, const GridIntensity& grid, SiteSettings site);

}  // namespace sjoule
