#pragma once

#include <string>

#include "core/model/site.hpp"
#include "core/model/time_zone.hpp"
#include "jobs/totals/listing.hpp"
#include "jobs/totals/tally.hpp"
#include "jobs/totals/usage.hpp"
#include "output/text/table.hpp"
#include "output/text/text_page.hpp"

// Lists and totals of many jobs, as text and as tables.
namespace sjoule {

std::string render_job_list(const JobList& list, TextStyle style, const TimeZone& zone = {});
// A row for each array.
Table arrays_table(const JobList& list);

// A row for each group, and none for the total.
Table usage_table(const UsageReport& report);
std::string render_usage(const UsageReport& report, TextStyle style);

// Sentences on how a tally's figures are known, for text and HTML alike. Each is empty if there is nothing to say.

std::string describe_quality(const Tally& tally);
std::string describe_scope(const Tally& tally);
std::string describe_waste(const Tally& tally);
std::string describe_gpu_meters(const Tally& tally, const SiteSettings& site);
// The jobs that ran and are missing from a figure.
std::string describe_gaps(const Tally& tally);

// Puts "~" before one of its figures if any of its energy is an estimate.
std::string marked(const Tally& tally, const std::string& figure);
Real cost_of(const Tally& tally, const SiteSettings& site);

}  // namespace sjoule
