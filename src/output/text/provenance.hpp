#pragma once

#include <string>

#include "core/model/site.hpp"
#include "jobs/totals/tally.hpp"

// Sentences on how a tally's figures are known, for text and HTML alike. Each is empty if there is nothing to say.
namespace sjoule {

std::string describe_quality(const Tally& tally);
std::string describe_scope(const Tally& tally);
std::string describe_waste(const Tally& tally);
std::string describe_gpu_meters(const Tally& tally, const SiteSettings& site);
// The jobs that ran and are missing from a figure.
std::string describe_gaps(const Tally& tally);

Real cost_of(const Tally& tally, const SiteSettings& site);

}  // namespace sjoule
