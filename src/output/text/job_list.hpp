#pragma once

#include "core/model/time_zone.hpp"
#include "jobs/totals/listing.hpp"
#include "output/text/table.hpp"
#include "output/text/text_page.hpp"

namespace sjoule {

std::string render_job_list(const JobList& list, TextStyle style, const TimeZone& zone = {});
// A row for each array.
Table arrays_table(const JobList& list);

}  // namespace sjoule
