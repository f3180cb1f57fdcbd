#pragma once

#include "core/model/accounted_job.hpp"
#include "core/model/job_summary.hpp"
#include "settings/settings.hpp"

// A summary's texts point into the record that it was made from.
namespace sjoule {

JobSummary summarise(const AccountedJob& job, const Settings& settings);
JobSummary summarise(const Job& job, const SiteSettings& site);

}  // namespace sjoule
