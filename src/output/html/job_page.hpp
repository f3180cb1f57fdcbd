#pragma once

#include "core/model/time_zone.hpp"
#include "jobs/timeline/load.hpp"

namespace sjoule {

// The job's page without its frame. `aside` is HTML, and stands between its totals and its charts.
std::string job_page_body(const JobGraph& graph, const TimeZone& zone, std::string_view aside = {});

// A running job's verdict, nodes and GPUs.
std::string load_html(const JobLoad& load);

// One file that needs no other and fetches nothing.
std::string render_job_html(const JobGraph& graph, const TimeZone& zone);

}  // namespace sjoule
