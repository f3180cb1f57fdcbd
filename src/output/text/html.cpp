#include "output/text/html.hpp"

#include <fmt/core.h>

#include "core/model/text.hpp"

namespace sjoule {
namespace {

// The fills differ in lightness or hatching and the lines in dashes, so that none depends on hue. Whatever carries
// meaning is SVG, since browsers leave backgrounds out of print.
constexpr std::string_view style_sheet = R"css(
@page { margin: 14mm 14mm 15mm }
* { box-sizing: border-box }
html { background: #e9edf0 }
body { margin: 0; color: #1b2630; font: 9pt/1.42 system-ui, "Segoe UI", Roboto, Helvetica, Arial, sans-serif }
article { max-width: 210mm; margin: 8mm auto; padding: 13mm 14mm; background: #fff }
article + article { break-before: page }
section, figure, tr { break-inside: avoid }
h1, h2, h3, p, li, dd, td { overflow-wrap: break-word }
header { border-bottom: 2pt solid #0b3c63; padding-bottom: 5pt }
header p { margin: 0; color: #4d5b67 }
.kicker { font-size: 8pt; font-weight: 600; letter-spacing: .04em }
h1 { margin: 0; font-size: 21pt; line-height: 1.25; color: #0b3c63 }
h2 { margin: 13pt 0 5pt; font-size: 11pt; color: #0b3c63; break-after: avoid }
h3, figcaption { margin: 0 0 2pt; font-size: 8.5pt; font-weight: 600 }
a { color: #0b3c63 }
ul { margin: 0; padding-left: 13pt }
li { margin-bottom: 2pt }
.tiles { display: flex; flex-wrap: wrap; gap: 6pt 0; margin-top: 10pt }
.tile { flex: 1 1 auto; padding: 0 8pt; border-left: .75pt solid #c5ced6 }
.tile:first-child { padding-left: 0; border: 0 }
.tile b { display: block; font-size: 15pt; line-height: 1.25; white-space: nowrap }
.tile small { display: block; min-height: 1.4em }
.note, .tile small, footer { color: #4d5b67; font-size: 7.5pt }
.note { margin: 3pt 0 0 }
footer { margin-top: 12pt; padding-top: 4pt; border-top: .5pt solid #c5ced6; break-before: avoid }
.unknown { color: #66737e; font-style: italic; font-weight: 400 }
.grid { display: grid; gap: 9pt 24pt; grid-template-columns: repeat(2, minmax(0, 1fr)); align-items: start }
.grid.three { column-gap: 12pt; grid-template-columns: repeat(3, minmax(0, 1fr)) }
.wide { grid-column: 1 / -1 }
figure { margin: 0 }
figure svg { display: block; width: 100%; height: auto }
table { width: 100%; border-collapse: collapse; font-size: 8pt }
th, td { padding: 2pt 0 2pt 7pt; text-align: left; border-bottom: .5pt solid #dbe1e6 }
th:first-child, td:first-child { padding-left: 0 }
th { color: #4d5b67; font-size: 7.5pt; font-weight: 600; border-color: #8794a0; vertical-align: bottom }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
.name { overflow-wrap: anywhere }
td svg, .key svg { vertical-align: middle; overflow: visible }
.key svg { margin-right: 1.5pt }
.key { margin: 4pt 0 0; font-size: 7.5pt }
.key span { display: inline-block; margin-right: 9pt }
dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 2pt 10pt; margin: 0; font-size: 8pt }
dt { font-weight: 600 }
dd { margin: 0 }
svg text { font-size: 9px; fill: #4d5b67 }
.rule { stroke: #dbe1e6; stroke-width: .7 }
.axis { stroke: #66737e; stroke-width: .8 }
.track { fill: #e6ebef }
.plain { fill: #5b7c99 }
.measured { fill: #0b3c63 }
.apportioned { fill: #3f8fc5 }
.accounting { fill: #c4dff0; stroke: #3f8fc5; stroke-width: .5 }
.estimated { fill: url(#hatch); stroke: #a35a00; stroke-width: .5 }
.line { fill: none; stroke: #0b3c63; stroke-width: 1.7; stroke-linejoin: round }
.dot { fill: #0b3c63 }
.reference { fill: none; stroke: #c46a00; stroke-width: 1.3; stroke-dasharray: 4 2.5 }
.mark { stroke: #c46a00; stroke-width: 2 }
@media print {
  html { background: none }
  article { max-width: none; margin: 0; padding: 0 }
  a { text-decoration: none }
}
@media screen and (max-width: 600px) {
  article { padding: 5mm; overflow-x: auto }
  .grid > * { overflow-x: auto }
  .name { overflow-wrap: normal }
  .grid, .grid.three { grid-template-columns: minmax(0, 1fr) }
}
)css";

constexpr std::string_view document = R"html(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<style>{}</style>
</head>
<body>
{}{}</body>
</html>
)html";

}  // namespace

std::string escape_html(std::string_view text) {
    std::string safe;
    for (const char letter : printable(text)) {
        if (std::string_view{"&<>\"'"}.find(letter) == std::string_view::npos) {
            safe += letter;
        } else {
            safe += fmt::format("&#{};", static_cast<int>(letter));
        }
    }
    return safe;
}

std::string element(std::string_view tag, std::string_view style_class, std::string_view content) {
    const bool in_line = tag == "span" || tag == "b" || tag == "td" || tag == "th";
    const std::string attribute = style_class.empty() ? "" : fmt::format(R"( class="{}")", style_class);
    return fmt::format("<{0}{1}>{2}</{0}>{3}", tag, attribute, content, in_line ? "" : "\n");
}

std::string or_unknown(const std::string& figure) {
    return figure.empty() ? element("span", "unknown", "unknown") : figure;
}

std::string section(std::string_view title, std::string_view content) {
    return content.empty() ? "" : element("section", "", element("h2", "", title).append(content));
}

std::string tiles_html(const std::vector<Tile>& tiles) {
    std::string all;
    for (const auto& [label, figure, remark] : tiles) {
        all += element("div", "tile",
                       escape_html(label) + element("b", "", or_unknown(escape_html(figure))) +
                           element("small", "", escape_html(remark)));
    }
    return element("div", "tiles", all);
}

std::string html_table(const std::vector<HtmlColumn>& columns, const std::vector<std::vector<std::string>>& rows) {
    std::string headings;
    for (const auto& [heading, numeric] : columns) headings += element("th", numeric ? "number" : "", heading);
    std::string body;
    for (const auto& row : rows) {
        std::string cells;
        for (std::size_t i = 0; i < columns.size(); ++i) {
            cells += element("td", columns[i].numeric ? "number" : "", or_unknown(row.at(i)));
        }
        body += element("tr", "", cells);
    }
    return element("table", "", element("thead", "", element("tr", "", headings)) + element("tbody", "", body));
}

std::string html_document(std::string_view title, std::string_view body) {
    return fmt::format(document, title, style_sheet, hatch_pattern, body);
}

}  // namespace sjoule
