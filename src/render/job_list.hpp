#pragma once

#include "history/listing.hpp"
#include "model/time_zone.hpp"
#include "render/table.hpp"
#include "render/text_page.hpp"

namespace sjoule {

std::string render_job_list(const JobList& list, TextStyle style, const TimeZone& zone = {});
// A row for each array.
Table arrays_table(const JobList& list);

}  // namespace sjoule
