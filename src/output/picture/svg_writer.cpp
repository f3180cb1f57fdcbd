#include <fmt/core.h>

#include "output/picture/picture.hpp"
#include "output/text/html.hpp"

namespace sjoule {
namespace {

std::string path_of(const std::vector<Outline>& outlines) {
    std::string path;
    for (const Outline& outline : outlines) {
        const Vertex* last = nullptr;
        for (const Vertex& vertex : outline) {
            if (last != nullptr && last->y == vertex.y) {
                path += fmt::format("H{:.1f}", vertex.x);
            } else if (last != nullptr && last->x == vertex.x) {
                path += fmt::format("V{:.1f}", vertex.y);
            } else {
                path += fmt::format("{}{:.1f} {:.1f}", last != nullptr ? 'L' : 'M', vertex.x, vertex.y);
            }
            last = &vertex;
        }
    }
    return path;
}

// XML has no place for U+FFFE and U+FFFF, though they are valid UTF-8.
std::string xml_text(std::string_view text) {
    std::string safe{text};
    for (const std::string_view banned : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"}) {
        for (auto at = safe.find(banned); at != std::string::npos; at = safe.find(banned)) safe[at + 2] = '\xBD';
    }
    return safe;
}

Html markup(const Area& area) {
    return format_html(R"(<path fill="#{:06x}" fill-opacity="{:g}" d="{}"/>)", area.colour, area.opacity,
                       path_of(area.outlines));
}

Html markup(const Stroke& stroke) {
    return format_html(R"(<path fill="none" stroke="#{:06x}" stroke-width="{:g}"{} d="{}"/>)", stroke.colour,
                       stroke.width, stroke.dashed ? format_html(R"( stroke-dasharray="5 3")") : "",
                       path_of(stroke.lines));
}

Html markup(const TextLabel& text_label) {
    const std::array anchors{Html{}, format_html(R"( text-anchor="middle")"), format_html(R"( text-anchor="end")")};
    return format_html(R"(<text x="{:.1f}" y="{:.1f}" font-size="{:g}" fill="#{:06x}"{}{}>{}</text>)",
                       text_label.baseline.x, text_label.baseline.y, text_label.size, text_label.colour,
                       anchors.at(index_of(text_label.anchor)),
                       text_label.bold ? format_html(R"( font-weight="bold")") : "", xml_text(text_label.text));
}

}  // namespace

std::string render_svg(const Picture& picture) {
    Html svg = format_html(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:g}" height="{1:g}" viewBox="0 0 {0:g} {1:g}" role="img" )"
        R"(font-family="DejaVu Sans, Verdana, sans-serif" stroke-linejoin="round">)"
        "\n<title>{2}</title>\n"
        R"(<rect width="100%" height="100%" fill="#fff"/>)",
        picture.width, picture.height, xml_text(picture.title));
    for (const auto& shape : picture.shapes)
        svg += format_html("\n") + std::visit([](const auto& each) { return markup(each); }, shape);
    return svg.str() + "\n</svg>\n";
}

}  // namespace sjoule
