#include "output/html/page.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "api/json/json.hpp"
#include "output/text/figures.hpp"

namespace sjoule {
namespace {

constexpr std::string_view document = R"html(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{}</title>
<link rel="icon" href="data:,">
{}</head>
<body>
{}</body>
</html>
)html";

constexpr std::string_view charts =
    R"html(<section id="charts" data-labels="{}" data-offset="{}" data-zone="{}" aria-label="Over time">
<noscript><p class="note">The charts need JavaScript. jobgraph draws the same as a picture.</p></noscript>
</section>
<script type="application/json" id="timeline">{}</script>
)html";

// JSON has "<" only in strings, where the escape means the same and cannot end the element.
std::string script_safe(std::string_view json) {
    std::string safe;
    for (const char letter : json) {
        if (letter == '<') {
            safe += "\\u003c";
        } else {
            safe += letter;
        }
    }
    return safe;
}

}  // namespace

std::string web_document(std::string_view title, std::string_view head, std::string_view body) {
    return fmt::format(document, title, head, body);
}

std::string page_heading(std::string_view title, std::string_view subtitle) {
    return element("header", "", element("h1", "", title) + element("p", "", subtitle));
}

std::string wide_table(std::string_view name, const std::vector<HtmlColumn>& columns,
                       const std::vector<std::vector<std::string>>& rows) {
    if (rows.empty()) return "";
    std::vector<HtmlColumn> known;
    std::vector<std::vector<std::string>> cells(rows.size());
    for (std::size_t i = 0; i < columns.size(); ++i) {
        if (std::all_of(rows.begin(), rows.end(), [&](const auto& row) { return row.at(i).empty(); })) continue;
        known.push_back(columns[i]);
        for (std::size_t row = 0; row < rows.size(); ++row) {
            cells[row].push_back(rows[row].at(i).empty() ? R"(<span class="none" title="unknown">&ndash;</span>)"
                                                         : rows[row][i]);
        }
    }
    return fmt::format("<div class=\"scroll\" role=\"region\" tabindex=\"0\" aria-label=\"{}\">\n{}</div>\n", name,
                       html_table(known, cells));
}

std::string note(std::string_view text) { return text.empty() ? "" : element("p", "note", text); }

std::string share_bar(Real ratio) {
    if (!ratio) return "";
    return fmt::format(R"({} <span class="bar"><span style="width:{:.0f}%"></span></span>)",
                       escape_html(format_percent(ratio)), std::clamp(*ratio, 0.0, 1.0) * 100);
}

std::string charts_html(const Timeline& timeline, const TimeZone& zone, TimeLabels labels) {
    const std::int32_t offset = offset_of(zone, timeline.start);
    return fmt::format(charts, labels == TimeLabels::clock ? "clock" : "since-start", offset,
                       format_offsets({offset, {}}), script_safe(render_json(timeline)));
}

}  // namespace sjoule
