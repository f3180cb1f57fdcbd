#include <fmt/core.h>

#include "output/picture/picture.hpp"
#include "output/text/html.hpp"

namespace sjoule {
namespace {

std::string path_of(const std::vector<Outline>& outlines) {
    std::string path;
    for (const Outline& outline : outlines) {
        const Spot* last = nullptr;
        for (const Spot& spot : outline) {
            if (last != nullptr && last->y == spot.y) {
                path += fmt::format("H{:.1f}", spot.x);
            } else if (last != nullptr && last->x == spot.x) {
                path += fmt::format("V{:.1f}", spot.y);
            } else {
                path += fmt::format("{}{:.1f} {:.1f}", last != nullptr ? 'L' : 'M', spot.x, spot.y);
            }
            last = &spot;
        }
    }
    return path;
}

// XML has no place for U+FFFE and U+FFFF, though they are valid UTF-8.
std::string xml_text(std::string_view text) {
    std::string safe = escape_html(text);
    for (const std::string_view banned : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"}) {
        for (auto at = safe.find(banned); at != std::string::npos; at = safe.find(banned)) safe[at + 2] = '\xBD';
    }
    return safe;
}

std::string markup(const Area& area) {
    return fmt::format(R"(<path fill="#{:06x}" fill-opacity="{:g}" d="{}"/>)", area.colour, area.opacity,
                       path_of(area.outlines));
}

std::string markup(const Stroke& stroke) {
    return fmt::format(R"(<path fill="none" stroke="#{:06x}" stroke-width="{:g}"{} d="{}"/>)", stroke.colour,
                       stroke.width, stroke.dashed ? R"( stroke-dasharray="5 3")" : "", path_of(stroke.lines));
}

std::string markup(const Lettering& lettering) {
    constexpr std::array anchors{"", R"( text-anchor="middle")", R"( text-anchor="end")"};
    return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" font-size="{:g}" fill="#{:06x}"{}{}>{}</text>)",
                       lettering.baseline.x, lettering.baseline.y, lettering.size, lettering.colour,
                       anchors.at(index_of(lettering.anchor)), lettering.bold ? R"( font-weight="bold")" : "",
                       xml_text(lettering.text));
}

}  // namespace

std::string render_svg(const Picture& picture) {
    std::string svg = fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:g}" height="{1:g}" viewBox="0 0 {0:g} {1:g}" role="img" )"
        R"(font-family="DejaVu Sans, Verdana, sans-serif" stroke-linejoin="round">)"
        "\n<title>{2}</title>\n"
        R"(<rect width="100%" height="100%" fill="#fff"/>)",
        picture.width, picture.height, xml_text(picture.title));
    for (const auto& shape : picture.shapes)
        (svg += '\n') += std::visit([](const auto& each) { return markup(each); }, shape);
    return svg + "\n</svg>\n";
}

}  // namespace sjoule
