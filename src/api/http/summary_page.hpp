#pragma once

#include "core/model/job_summary.hpp"
#include "core/model/result.hpp"

// Summaries on their way from the hub, for what the command line adds up itself. JSON is too slow for 100,000 of them.
// The first record has the page's cursor and cluster, and each further one a summary's fields in their stored order,
// and then its price. A record is a line of fields. A field is its length, a colon and its text, or a dash if it is
// unknown.
namespace sjoule {

std::string summary_page_head(const std::string& next, const std::string& cluster);
void append_summary(std::string& page, const JobSummary& job);

// It gives the cursor of the next page, which is empty after the last.
Result<std::string> read_summary_page(std::string_view page, const VisitSummary& visit);

}  // namespace sjoule
