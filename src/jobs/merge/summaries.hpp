#pragma once

#include "core/model/accounted_job.hpp"
#include "core/model/job.hpp"
#include "core/model/job_summary.hpp"
#include "core/model/usage.hpp"
#include "settings/settings.hpp"

namespace sjoule {

// It makes no whole job on the way, so that a million of them take under a second.
JobSummary summarise(const AccountedJob& job, const Settings& settings);
JobSummary summarise(const Job& job, const SiteSettings& site);
// The same for a job as its JSON has it, with the carbon that it was given.
JobSummary summarise_published(const Job& job, const SiteSettings& site);

// How a measured job divides between its nodes. Empty for a job on one node.
std::vector<NodePortion> node_portions_of(const Job& job, const std::vector<NodeUsage>& parts);

}  // namespace sjoule
