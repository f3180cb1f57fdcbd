#pragma once

#include "core/model/time_zone.hpp"
#include "jobs/timeline/timeline.hpp"
#include "output/text/headline.hpp"
#include "output/text/html.hpp"

// The parts that the portal's pages and a job's own HTML file share. Every text is HTML already.
namespace sjoule {

std::string web_document(std::string_view title, std::string_view head, std::string_view body);

std::string page_heading(std::string_view title, std::string_view subtitle);
// It scrolls sideways on a narrow screen, by keyboard too.
std::string wide_table(std::string_view name, const std::vector<HtmlColumn>& columns,
                       const std::vector<std::vector<std::string>>& rows);
std::string note(std::string_view text);
// A percentage beside a bar. Empty if it is unknown.
std::string share_bar(Real ratio);

enum class TimeLabels : std::uint8_t { since_start, clock };

// The place that charts.js fills, and its data.
std::string charts_html(const Timeline& timeline, const TimeZone& zone, TimeLabels labels);

}  // namespace sjoule
