#pragma once

#include "api/client/hub_client.hpp"
#include "output/delivery/report_files.hpp"

namespace sjoule {

// What the plugin runs at the end of a job. It gives the exit status.
int report_at_job_end(const EndReportOptions& options, const JobRequest& request, const Settings& settings);

// The job's HDF5 file, with the hub's series.
Result<std::string> archive_of(const Job& job, JobRequest request, const Settings& settings);
Result<PageOfSeries> no_series(const std::string& after);

}  // namespace sjoule
