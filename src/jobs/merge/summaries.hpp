#pragma once

#include "core/model/accounted_job.hpp"
#include "core/model/job.hpp"
#include "core/model/job_summary.hpp"
#include "settings/settings.hpp"

namespace sjoule {

// It makes no whole job on the way, so that a million of them take under a second.
JobSummary summarise(const AccountedJob& job, const Settings& settings);
JobSummary summarise(const Job& job, const SiteSettings& site);

}  // namespace sjoule
