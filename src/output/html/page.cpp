#include "output/html/page.hpp"

#include <algorithm>

#include "api/json/json.hpp"
#include "output/html/assets.hpp"
#include "output/text/figures.hpp"

namespace sjoule {
namespace {

constexpr std::string_view document = R"html(<!DOCTYPE html>
<html lang="en"{}>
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
Html script_safe(std::string_view json) {
    std::string safe;
    for (const char letter : json) {
        if (letter == '<') {
            safe += "\\u003c";
        } else {
            safe += letter;
        }
    }
    return Html::unescaped(std::move(safe));
}

Html or_unknown(const Html& figure) { return figure.empty() ? element("span", "unknown", "unknown") : figure; }

// Whether each cell carries its column's heading, for the style sheet to show.
enum class CellLabels : std::uint8_t { without, with };

Html table_of(const std::vector<HtmlColumn>& columns, const HtmlRows& rows, CellLabels labels) {
    Html headings;
    for (const auto& [heading, numeric] : columns) headings += element("th", numeric ? "number" : "", heading);
    Html body;
    for (const HtmlRow& row : rows) {
        Html cells;
        for (std::size_t i = 0; i < columns.size(); ++i) {
            cells +=
                format_html("<td{}{}>{}</td>", columns[i].numeric ? format_html(R"( class="number")") : "",
                            labels == CellLabels::with ? format_html(R"( data-label="{}")", columns[i].heading) : "",
                            or_unknown(row.at(i)));
        }
        body += element("tr", "", cells);
    }
    return element("table", "", element("thead", "", element("tr", "", headings)) + element("tbody", "", body));
}

Html scrolling_table(std::string_view name, const std::vector<HtmlColumn>& columns, const HtmlRows& rows,
                     CellLabels labels) {
    if (rows.empty()) return "";
    const Html unknown = format_html(R"(<span class="none" title="unknown">&ndash;</span>)");
    std::vector<HtmlColumn> known;
    HtmlRows cells(rows.size());
    for (std::size_t i = 0; i < columns.size(); ++i) {
        if (std::ranges::all_of(rows, [&](const auto& row) { return row.at(i).empty(); })) continue;
        known.push_back(columns[i]);
        for (std::size_t row = 0; row < rows.size(); ++row) {
            cells[row].push_back(rows[row].at(i).empty() ? unknown : rows[row][i]);
        }
    }
    return format_html("<div class=\"{}\" role=\"region\" tabindex=\"0\" aria-label=\"{}\">\n{}</div>\n",
                       labels == CellLabels::with ? "scroll list" : "scroll", name, table_of(known, cells, labels));
}

}  // namespace

std::string html_document(PageLayout layout, const Html& title, const Html& head, const Html& body) {
    const Html root_class = layout == PageLayout::paper ? format_html(R"( class="paper")") : "";
    return format_html(document, root_class, title, head, body).str();
}

std::string offline_document(PageLayout layout, const Html& title, const Html& body) {
    const bool on_paper = layout == PageLayout::paper;
    // A class cannot select a page rule in every browser, so the paper's margins are not in the style sheet.
    const Html head = format_html(
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; "
        "{}img-src data:; base-uri 'none'; form-action 'none'\">\n<style>{}{}</style>\n",
        on_paper ? "" : format_html("script-src 'unsafe-inline'; "), Html::unescaped(std::string{assets::style_sheet}),
        on_paper ? "@page { margin: 14mm 14mm 15mm }" : "");
    return html_document(layout, title, head, body);
}

Html element(std::string_view tag, std::string_view style_class, const Html& content) {
    const bool in_line = tag == "span" || tag == "b" || tag == "td" || tag == "th";
    const Html attribute = style_class.empty() ? "" : format_html(R"( class="{}")", style_class);
    return format_html("<{0}{1}>{2}</{0}>{3}", tag, attribute, content, in_line ? "" : format_html("\n"));
}

Html page_heading(const Html& title, const Html& subtitle) {
    return element("header", "", element("h1", "", title) + element("p", "", subtitle));
}

Html section(const Html& title, const Html& content) {
    return content.empty() ? "" : element("section", "", element("h2", "", title) + content);
}

Html tiles_html(const std::vector<Tile>& tiles) {
    Html all;
    for (const auto& [label, figure, remark] : tiles)
        all += element("div", "tile", label + element("b", "", or_unknown(figure)) + element("small", "", remark));
    return element("div", "tiles", all);
}

Html html_table(const std::vector<HtmlColumn>& columns, const HtmlRows& rows) {
    return table_of(columns, rows, CellLabels::without);
}

Html wide_table(std::string_view name, const std::vector<HtmlColumn>& columns, const HtmlRows& rows) {
    return scrolling_table(name, columns, rows, CellLabels::without);
}

Html list_table(std::string_view name, const std::vector<HtmlColumn>& columns, const HtmlRows& rows) {
    return scrolling_table(name, columns, rows, CellLabels::with);
}

Html wrapped(const Html& text) { return text.empty() ? "" : element("span", "wrapped", text); }

Html note(const Html& content) { return content.empty() ? "" : element("p", "note", content); }

Html share_bar(Real ratio) { return share_bar(Ratio{ratio}); }

Html share_bar(const Ratio& ratio) {
    if (!ratio.shown()) return "";
    return format_html(R"({} <span class="bar"><span style="width:{:.0f}%"></span></span>)", format_ratio(ratio),
                       std::clamp(*ratio.value, 0.0, 1.0) * 100);
}

Tile ratio_tile(std::string label, const Ratio& ratio, std::string remark) {
    if (ratio.shown() && ratio.at_most) remark += "; at the jobs' peaks";
    if (const std::string basis = describe_basis(ratio); !basis.empty()) remark += "; " + basis;
    return {std::move(label), format_share(ratio), std::move(remark)};
}

Html charts_html(const Timeline& timeline, const TimeZone& zone, TimeLabels labels) {
    const std::int32_t offset = offset_of(zone, timeline.start);
    return format_html(charts, labels == TimeLabels::clock ? "clock" : "since-start", offset,
                       format_offsets({offset, {}}), script_safe(render_json(timeline)));
}

}  // namespace sjoule
