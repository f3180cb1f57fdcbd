#include "output/text/text_page.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/model/text.hpp"

namespace sjoule {
namespace {

constexpr long gauge_cells = 20;

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80; }

// How many bytes its first `count` characters take.
std::size_t bytes_of(std::string_view text, std::size_t count) {
    std::size_t end = 0;
    while (end < text.size() && (!starts_character(text[end]) || count-- > 0)) ++end;
    return end;
}

}  // namespace

std::string text_bar(double ratio, long cells, TextStyle style) {
    const std::array glyphs = style.unicode ? std::array{"░", "█"} : std::array{".", "#"};
    const long filled = std::lround(std::clamp(ratio, 0.0, 1.0) * static_cast<double>(cells));
    std::string drawn;
    for (long cell = 0; cell < cells; ++cell) drawn += glyphs.at(cell < filled ? 1 : 0);
    return drawn;
}

std::size_t columns_of(std::string_view text) {
    return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), starts_character));
}

std::string clipped(std::string_view text, std::size_t most) {
    std::string safe = printable(text);
    if (columns_of(safe) <= most) return safe;
    return safe.substr(0, bytes_of(safe, most - 3)) + "...";
}

std::string TextPage::bold(const std::string& text) const {
    return style_.colour && !trim(text).empty() ? "\x1b[1m" + text + "\x1b[0m" : text;
}

void TextPage::line(const std::string& text) {
    if (std::exchange(section_ended_, false)) text_ += '\n';
    (text_ += text.substr(0, text.find_last_not_of(' ') + 1)) += '\n';
}

void TextPage::heading(const std::vector<std::string>& pieces) {
    std::string current;
    for (const std::string& piece : pieces) {
        if (piece.empty()) continue;
        if (!current.empty() && columns_of(current) + 3 + columns_of(piece) > width)
            line(bold(std::exchange(current, {})));
        (current += current.empty() ? "" : "   ") += piece;
    }
    line(bold(current));
}

void TextPage::paragraph(const std::vector<std::string_view>& pieces) {
    std::string current;
    for (const std::string_view piece : pieces) {
        if (!current.empty() && columns_of(current) + 1 + columns_of(piece) > width) line(std::exchange(current, {}));
        (current += current.empty() ? "" : " ") += piece;
    }
    line(current);
}

void TextPage::wrapped(std::string lead, std::size_t indent, std::string_view text) {
    do {
        std::size_t end = bytes_of(text, width - indent);
        if (const auto space = text.rfind(' ', end); end < text.size() && space != std::string_view::npos) end = space;
        // A closing remark in brackets moves down whole.
        const auto remark = text.rfind(" (");
        if (end < text.size() && remark < end && text.ends_with(')') && text.size() - remark <= width - indent)
            end = remark;
        line(std::exchange(lead, std::string(indent, ' ')) + std::string{text.substr(0, end)});
        text = trim(text.substr(end));
    } while (!text.empty());
}

void TextPage::row(std::string_view label, const std::string& text, std::size_t indent) {
    wrapped(bold(fmt::format("{:<{}}", label, indent)), indent, printable(text));
}

void TextPage::rows(std::string_view label, const std::vector<std::string>& texts) {
    for (const std::string& text : texts) row(std::exchange(label, ""), text);
}

void TextPage::gauge(std::string_view label, double ratio, const std::string& text) {
    const std::string lead = bold(fmt::format("{:<{}}", label, label_width)) + text_bar(ratio, gauge_cells, style_);
    const std::string percent = fmt::format(" {:3.0f}%   ", ratio * 100);
    wrapped(lead + percent, label_width + gauge_cells + percent.size(), printable(text));
}

std::string TextPage::sparkline(const std::vector<Real>& values, Real top) const {
    constexpr std::array blocks{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    constexpr std::array ascii{"_", ".", ",", "-", "=", "+", "*", "#"};
    Real highest = top;
    for (const Real value : values) raise_to(highest, value);
    std::string drawn;
    if (highest.value_or(0) <= 0) return drawn;
    for (const Real value : values) {
        const auto level = static_cast<std::size_t>(std::lround(std::max(0.0, value.value_or(0)) / *highest * 7));
        drawn += value ? (style_.unicode ? blocks : ascii).at(level) : "?";
    }
    return drawn;
}

}  // namespace sjoule
