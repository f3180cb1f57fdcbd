#pragma once

#include <string>
#include <vector>

#include "output/text/headline.hpp"

namespace sjoule {

// Any text, made printable and safe in an element or a quoted attribute.
std::string escape_html(std::string_view text);

// In the rest, every text is HTML already.
std::string element(std::string_view tag, std::string_view style_class, std::string_view content);
std::string or_unknown(const std::string& figure);

// Empty if its content is.
std::string section(std::string_view title, std::string_view content);
// A tile's texts are not HTML.
std::string tiles_html(const std::vector<Tile>& tiles);

struct HtmlColumn {
    std::string heading;
    bool numeric = true;
};

// An empty cell is shown as unknown.
std::string html_table(const std::vector<HtmlColumn>& columns, const std::vector<std::vector<std::string>>& rows);

// The fill of estimates. A page that has charts needs it once.
constexpr std::string_view hatch_pattern =
    R"html(<svg width="0" height="0" style="position: absolute" aria-hidden="true">
<pattern id="hatch" width="4" height="4" patternUnits="userSpaceOnUse">
<rect width="4" height="4" fill="#fff3dc"/><path d="M-1 1l2-2M0 4l4-4M3 5l2-2" stroke="#8a4500" stroke-width="1.1"/>
</pattern>
</svg>
)html";

// A whole file that prints well, runs nothing and fetches nothing.
std::string html_document(std::string_view title, std::string_view body);

}  // namespace sjoule
