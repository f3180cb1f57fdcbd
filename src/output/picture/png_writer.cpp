#include <cairo/cairo.h>

#include <memory>

#include "core/system/shared_library.hpp"
#include "output/picture/picture.hpp"

namespace sjoule {
namespace {

constexpr double pixels_per_unit = 1.5;

// It brings X11 and a dozen more libraries, which every other command would wait for and every node would need.
struct CairoApi {
    SharedLibrary library{"libcairo.so.2"};
    SJOULE_IMPORT(cairo_create);
    SJOULE_IMPORT(cairo_destroy);
    SJOULE_IMPORT(cairo_fill);
    SJOULE_IMPORT(cairo_image_surface_create);
    SJOULE_IMPORT(cairo_line_to);
    SJOULE_IMPORT(cairo_move_to);
    SJOULE_IMPORT(cairo_new_path);
    SJOULE_IMPORT(cairo_new_sub_path);
    SJOULE_IMPORT(cairo_paint);
    SJOULE_IMPORT(cairo_scale);
    SJOULE_IMPORT(cairo_select_font_face);
    SJOULE_IMPORT(cairo_set_dash);
    SJOULE_IMPORT(cairo_set_font_size);
    SJOULE_IMPORT(cairo_set_line_join);
    SJOULE_IMPORT(cairo_set_line_width);
    SJOULE_IMPORT(cairo_set_source_rgba);
    SJOULE_IMPORT(cairo_show_text);
    SJOULE_IMPORT(cairo_status);
    SJOULE_IMPORT(cairo_status_to_string);
    SJOULE_IMPORT(cairo_stroke);
    SJOULE_IMPORT(cairo_surface_destroy);
    SJOULE_IMPORT(cairo_surface_write_to_png_stream);
    SJOULE_IMPORT(cairo_text_extents);
};

// Cairo takes Unicode's noncharacters for broken text, and then draws nothing more.
std::string without_noncharacters(std::string text) {
    for (std::size_t at = 0; at < text.size(); ++at) {
        const bool beyond_plane_0 = static_cast<unsigned char>(text[at]) >= 0xf0;
        const std::size_t size = beyond_plane_0 ? 4 : 3;
        const std::string_view code = std::string_view{text}.substr(at, size);
        const bool ends_plane = code.ends_with("\xBF\xBE") || code.ends_with("\xBF\xBF");
        const bool in_block = code.starts_with("\xEF\xB7") && code >= "\xEF\xB7\x90" && code <= "\xEF\xB7\xAF";
        if (in_block || (ends_plane && (beyond_plane_0 || code[0] == '\xEF'))) text.replace(at, size, "?");
    }
    return text;
}

struct Painter {
    const CairoApi& api;
    cairo_t* canvas;

    void choose(Rgb colour, double opacity = 1) const {
        const auto channel = [&](unsigned shift) { return ((colour >> shift) & 0xffU) / 255.0; };
        api.cairo_set_source_rgba(canvas, channel(16), channel(8), channel(0), opacity);
    }

    void follow(const std::vector<Outline>& outlines) const {
        api.cairo_new_path(canvas);
        for (const Outline& outline : outlines) {
            api.cairo_new_sub_path(canvas);
            for (const Vertex& vertex : outline) api.cairo_line_to(canvas, vertex.x, vertex.y);
        }
    }

    void operator()(const Area& area) const {
        choose(area.colour, area.opacity);
        follow(area.outlines);
        api.cairo_fill(canvas);
    }

    void operator()(const Stroke& stroke) const {
        constexpr std::array<double, 2> dashes{5, 3};
        choose(stroke.colour);
        api.cairo_set_line_width(canvas, stroke.width);
        api.cairo_set_dash(canvas, dashes.data(), stroke.dashed ? 2 : 0, 0);
        follow(stroke.lines);
        api.cairo_stroke(canvas);
    }

    void operator()(const TextLabel& text_label) const {
        const std::string text = without_noncharacters(text_label.text);
        choose(text_label.colour);
        api.cairo_select_font_face(canvas, "DejaVu Sans", CAIRO_FONT_SLANT_NORMAL,
                                   text_label.bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
        api.cairo_set_font_size(canvas, text_label.size);
        cairo_text_extents_t extents{};
        api.cairo_text_extents(canvas, text.c_str(), &extents);
        const double shift = extents.x_advance * static_cast<double>(index_of(text_label.anchor)) / 2;
        api.cairo_move_to(canvas, text_label.baseline.x - shift, text_label.baseline.y);
        api.cairo_show_text(canvas, text.c_str());
    }
};

cairo_status_t append(void* png, const unsigned char* bytes, unsigned count) {
    static_cast<std::string*>(png)->append(reinterpret_cast<const char*>(bytes), count);
    return CAIRO_STATUS_SUCCESS;
}

}  // namespace

Result<std::string> render_png(const Picture& picture) {
    static const CairoApi api;
    if (!api.library.complete())
        return fail("a PNG needs Cairo (libcairo.so.2), which is not installed here. Use --format svg, html or text.");
    const auto pixels = [](double units) { return static_cast<int>(units * pixels_per_unit); };
    const std::unique_ptr<cairo_surface_t, void (*)(cairo_surface_t*)> surface{
        api.cairo_image_surface_create(CAIRO_FORMAT_RGB24, pixels(picture.width), pixels(picture.height)),
        api.cairo_surface_destroy};
    const std::unique_ptr<cairo_t, void (*)(cairo_t*)> canvas{api.cairo_create(surface.get()), api.cairo_destroy};
    const Painter painter{api, canvas.get()};
    painter.choose(0xffffff);
    api.cairo_paint(canvas.get());
    api.cairo_scale(canvas.get(), pixels_per_unit, pixels_per_unit);
    api.cairo_set_line_join(canvas.get(), CAIRO_LINE_JOIN_MITER);
    for (const auto& shape : picture.shapes) std::visit(painter, shape);

    std::string png;
    cairo_status_t status = api.cairo_status(canvas.get());
    if (status == CAIRO_STATUS_SUCCESS) status = api.cairo_surface_write_to_png_stream(surface.get(), append, &png);
    if (status == CAIRO_STATUS_SUCCESS) return png;
    return fail(std::string{"Cairo could not draw the PNG: "} + api.cairo_status_to_string(status) +
                ". Use --format svg.");
}

}  // namespace sjoule
