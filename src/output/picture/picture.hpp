#pragma once

#include <variant>

#include "core/model/result.hpp"
#include "core/model/time_zone.hpp"
#include "jobs/timeline/timeline.hpp"
#include "output/text/text_page.hpp"

// A job's graph as shapes, laid out once for both SVG and PNG.
namespace sjoule {

using Rgb = std::uint32_t;

struct Vertex {
    double x = 0;
    double y = 0;
};

using Outline = std::vector<Vertex>;

struct Area {
    std::vector<Outline> outlines;
    Rgb colour = 0;
    double opacity = 1;
};

struct Stroke {
    std::vector<Outline> lines;
    Rgb colour = 0;
    double width = 1;
    bool dashed = false;
};

enum class Anchor : std::uint8_t { start, middle, end };

struct TextLabel {
    Vertex baseline;
    std::string text;  // Printable.
    double size = 12;
    Rgb colour = 0;
    Anchor anchor = Anchor::start;
    bool bold = false;
};

struct Picture {
    std::string title;
    double width = 0;
    double height = 0;
    std::vector<std::variant<Area, Stroke, TextLabel>> shapes;  // On white, back to front.
};

Picture draw_graph(const JobGraph& graph, const TimeZone& zone);

std::string render_svg(const Picture& picture);
// Fails where Cairo is not installed.
Result<std::string> render_png(const Picture& picture);

// The same graph as text. Each column shows the highest value of its time, so no peak is lost.
std::string render_terminal_chart(const JobGraph& graph, TextStyle style, std::size_t columns,
                                  const TimeZone& zone = {});

}  // namespace sjoule
