#pragma once

#include <string>
#include <vector>

#include "core/model/job.hpp"

namespace sjoule {

// Outside a terminal, everything of ours is plain ASCII.
struct TextStyle {
    bool unicode = false;
    bool colour = false;
};

// Lays out 80 columns: labels on the left, wrapped text beside them, blank lines between sections.
class TextPage {
public:
    static constexpr std::size_t width = 80;
    static constexpr std::size_t label_width = 9;

    explicit TextPage(TextStyle style) : style_{style} {}

    // The pieces stay whole, three spaces apart, on as few lines as they fit.
    void heading(const std::vector<std::string>& pieces);
    void row(std::string_view label, const std::string& text, std::size_t indent = label_width);
    // Only the first has the label.
    void rows(std::string_view label, const std::vector<std::string>& texts);
    // With no ratio it is a plain row.
    void gauge(std::string_view label, Real ratio, const std::string& text);
    // From column 0. The pieces are printable already, and stay whole even if one is wider than the page.
    void paragraph(const std::vector<std::string_view>& pieces);
    void line(const std::string& text);
    void new_section() { section_ended_ = !text_.empty(); }

    // From 0 to `top`, or else to the highest of them.
    [[nodiscard]] std::string sparkline(const std::vector<Real>& values, Real top = {}) const;
    [[nodiscard]] const std::string& text() const { return text_; }

private:
    [[nodiscard]] std::string bold(const std::string& text) const;
    void wrapped(std::string lead, std::size_t indent, std::string_view text);

    TextStyle style_;
    std::string text_;
    bool section_ended_ = false;
};

// That many cells, filled from the left in proportion.
std::string text_bar(double ratio, long cells, TextStyle style);

// Returns its width in a terminal, where a CJK character or an emoji takes two columns and a combining mark none.
std::size_t columns_of(std::string_view text);

// Adds spaces up to that many columns.
std::string left_aligned(std::string_view text, std::size_t columns);

// Makes a user's text printable, and cuts it to at most that many columns.
std::string clipped(std::string_view text, std::size_t most);

}  // namespace sjoule
