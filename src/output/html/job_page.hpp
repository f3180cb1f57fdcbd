#pragma once

#include "core/model/time_zone.hpp"
#include "jobs/timeline/load.hpp"
#include "output/text/html.hpp"

namespace sjoule {

// One piece of advice, with its lines to paste as code.
Html advice_text_html(std::string_view text);

// The job's page without its frame. `aside` stands between its totals and its charts.
Html job_page_body(const JobGraph& graph, const TimeZone& zone, const Html& aside = {});

// A running job's verdict, nodes and GPUs.
Html load_html(const JobLoad& load);

// One file that needs no other and fetches nothing.
std::string render_job_html(const JobGraph& graph, const TimeZone& zone);

}  // namespace sjoule
