#include "output/text/text_page.hpp"

#include <fmt/core.h>
#include <uniwidth.h>

#include <algorithm>
#include <array>

#include "core/model/text.hpp"

namespace sjoule {
namespace {

constexpr long gauge_cells = 20;

// libunistring has Unicode's tables of widths, so the result does not depend on the locale.
std::size_t columns_of_character(const Character& character) {
    // Everything below the first combining mark is narrow. A terminal shows a stray byte as one replacement character.
    if (character.code.value_or(0) < 0x300) return 1;
    return static_cast<std::size_t>(std::max(uc_width(*character.code, "UTF-8"), 0));
}

// Returns how many bytes of the text fit in that many columns. A combining mark stays with its letter.
std::size_t bytes_of(std::string_view text, std::size_t columns) {
    std::size_t end = 0;
    for (std::size_t used = 0; end < text.size();) {
        const Character character = first_character(text.substr(end));
        used += columns_of_character(character);
        if (used > columns) break;
        end += character.bytes;
    }
    return end;
}

}  // namespace

std::string left_aligned(std::string_view text, std::size_t columns) {
    return std::string{text}.append(columns - std::min(columns, columns_of(text)), ' ');
}

std::string text_bar(double ratio, long cells, TextStyle style) {
    const std::array glyphs = style.unicode ? std::array{"░", "█"} : std::array{".", "#"};
    const long filled = std::lround(std::clamp(ratio, 0.0, 1.0) * static_cast<double>(cells));
    std::string drawn;
    for (long cell = 0; cell < cells; ++cell) drawn += glyphs.at(cell < filled ? 1 : 0);
    return drawn;
}

std::size_t columns_of(std::string_view text) {
    const auto is_ascii = [](char letter) { return static_cast<unsigned char>(letter) < 0x80; };
    auto columns = static_cast<std::size_t>(std::ranges::find_if_not(text, is_ascii) - text.begin());
    text.remove_prefix(columns);
    while (!text.empty()) {
        const Character character = first_character(text);
        columns += columns_of_character(character);
        text.remove_prefix(character.bytes);
    }
    return columns;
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
    text_.append(text, 0, text.find_last_not_of(' ') + 1) += '\n';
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
        if (end < text.size() && remark < end && text.ends_with(')') &&
            columns_of(text.substr(remark)) <= width - indent)
            end = remark;
        line(std::exchange(lead, std::string(indent, ' ')) + std::string{text.substr(0, end)});
        text = trim(text.substr(end));
    } while (!text.empty());
}

void TextPage::row(std::string_view label, const std::string& text, std::size_t indent) {
    wrapped(bold(left_aligned(label, indent)), indent, printable(text));
}

void TextPage::rows(std::string_view label, const std::vector<std::string>& texts) {
    for (const std::string& text : texts) row(std::exchange(label, ""), text);
}

void TextPage::gauge(std::string_view label, Real ratio, const std::string& text) {
    if (!ratio) {
        row(label, text);
        return;
    }
    const std::string lead = bold(left_aligned(label, label_width)) + text_bar(*ratio, gauge_cells, style_);
    const std::string percent = fmt::format(" {:3.0f}%   ", *ratio * 100);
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
