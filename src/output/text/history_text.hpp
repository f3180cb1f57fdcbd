#pragma once

#include <string>

#include "core/model/quantities.hpp"
#include "core/model/site.hpp"
#include "core/model/time_zone.hpp"
#include "jobs/totals/listing.hpp"
#include "jobs/totals/prices.hpp"
#include "jobs/totals/tally.hpp"
#include "jobs/totals/usage.hpp"
#include "output/text/table.hpp"
#include "output/text/text_page.hpp"

// Lists and totals of many jobs, as text and as tables.
namespace sjoule {

std::string render_job_list(const JobList& list, TextStyle style, const TimeZone& zone = {});
// The unit of a list's energy and waste, and those of its ratios that can need a key.
Unit energy_unit_of(const std::vector<JobRow>& rows);
std::vector<Ratio> ratios_in(const std::vector<JobRow>& rows);
// A label such as "elapsed" with "6m to 4h, median 1h", for each figure that is known of an array's tasks.
std::vector<std::pair<std::string_view, std::string>> describe_spreads(const ArraySummary& array, const Unit& unit);
// "elapsed 4h"
std::string describe_outlier(const ArraySummary& array, const Outlier& outlier, const Unit& unit);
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
std::string describe_gpu_memory(const Tally& tally);
// Only for prices that vary by time.
std::string describe_prices(const Tally& tally, const SiteSettings& site);
// The jobs that ran and are missing from a figure.
std::string describe_gaps(const Tally& tally);

// Puts "~" before its energy or cost if any of that is an estimate, and ">" if it is a lower bound.
std::string marked(const Tally& tally, const std::string& figure, bool lacks_more = false);
// The same for these two, which also lack the jobs for which they are unknown.
std::string marked_carbon(const Tally& tally, const std::string& figure);
std::string marked_waste(const Tally& tally, const std::string& figure);
// With their units and marks, and what those marks mean.
std::string energy_cell(const Tally& tally, const Unit& unit);
std::string carbon_cell(const Tally& tally, const SiteSettings& site);
// Without its currency. It is a lower bound too if it lacks jobs that ran at a time with no price.
std::string cost_cell(const Tally& tally, const SiteSettings& site);
// "at 0.25", or "at a mean of 0.213" if prices vary by time.
std::string price_remark(const Tally& tally, const SiteSettings& site);
std::string marks_in(const std::vector<const Tally*>& tallies);
// Core-hours or GPU-hours, with ">" if they lack some jobs.
std::string format_hours(const Tally& tally, const Sum& hours);
// For a tile: "25% estimated", "measured; a lower bound, with readings for 50% of the node time"
std::string energy_remark(const Tally& tally);

}  // namespace sjoule
