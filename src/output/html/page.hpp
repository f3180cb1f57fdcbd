#pragma once

#include "core/model/time_zone.hpp"
#include "jobs/timeline/timeline.hpp"
#include "jobs/totals/ratios.hpp"
#include "output/text/headline.hpp"
#include "output/text/html.hpp"

// The shell and the parts that all pages share.
namespace sjoule {

// A report on paper is always light, and is laid out for A4.
enum class PageLayout : std::uint8_t { screen, paper };

std::string html_document(PageLayout layout, const Html& title, const Html& head, const Html& body);
// A file that holds its own style sheet, and that the browser lets fetch nothing. On paper it runs no script either.
std::string offline_document(PageLayout layout, const Html& title, const Html& body);

Html element(std::string_view tag, std::string_view style_class, const Html& content);
Html page_heading(const Html& title, const Html& subtitle);
// These two are empty if their content is.
Html section(const Html& title, const Html& content);
Html note(const Html& content);
Html tiles_html(const std::vector<Tile>& tiles);
// A percentage beside a bar. It is empty if the ratio is unknown.
Html share_bar(Real ratio);
Html share_bar(const Ratio& ratio);
// The tile of a ratio. Its remark ends with what the ratio rests on.
Tile ratio_tile(std::string label, const Ratio& ratio, std::string remark);

// A heading alone makes a column of numbers.
struct HtmlColumn {
    HtmlColumn(const char* text, bool is_numeric = true) : heading{text}, numeric{is_numeric} {}

    std::string heading;
    bool numeric;
};

inline HtmlColumn text_column(const char* heading) { return {heading, false}; }

using HtmlRow = std::vector<Html>;
using HtmlRows = std::vector<HtmlRow>;

// An empty cell is shown as unknown.
Html html_table(const std::vector<HtmlColumn>& columns, const HtmlRows& rows);
// It leaves out empty columns, and scrolls sideways on a narrow screen, by keyboard too.
Html wide_table(std::string_view name, const std::vector<HtmlColumn>& columns, const HtmlRows& rows);

// The same, but a phone shows each row as a block of lines. Its first has the first column, "Name", and "Energy" or
// "Power".
Html list_table(std::string_view name, const std::vector<HtmlColumn>& columns, const HtmlRows& rows);
// A user's text in such a table. It wraps, so that it cannot push the figures out of sight.
Html wrapped(const Html& text);

enum class TimeLabels : std::uint8_t { since_start, clock };

// The place that charts.js fills, and its data.
Html charts_html(const Timeline& timeline, const TimeZone& zone, TimeLabels labels);

}  // namespace sjoule
