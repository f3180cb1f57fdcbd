#pragma once

#include "core/model/finding.hpp"
#include "measure/node/sampler.hpp"
#include "measure/sensors/file_watch.hpp"

// What the agent tells `sjoule doctor` about the sources of its figures.
namespace sjoule {

Finding files_finding(const Result<std::unique_ptr<FileWatch>>& watch);

// Each fault and each baseline, of the meters that have ever worked.
Findings meter_findings(const Sampler& sampler);

}  // namespace sjoule
