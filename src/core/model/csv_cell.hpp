#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

namespace sjoule {

// A cell is malformed if text follows its closing quote.
enum class Quoting : std::uint8_t { good, unclosed, malformed };

// Appends the first cell of `text` to `content`, without its quotes (RFC 4180). Afterwards `text` is empty, or begins
// with the one of `separators` that ended the cell. Blanks may come before an opening quote.
inline Quoting take_csv_cell(std::string_view& text, std::string_view separators, std::string& content) {
    const auto take_until = [&](std::string_view stops) {
        const std::string_view piece{text.begin(), std::ranges::find_first_of(text, stops)};
        content += piece;
        text.remove_prefix(piece.size());
        return piece;
    };
    const auto is_padding = [&](char letter) {
        return (letter == ' ' || letter == '\t') && separators.find(letter) == std::string_view::npos;
    };
    const std::string_view unpadded{std::ranges::find_if_not(text, is_padding), text.end()};
    if (!unpadded.starts_with('"')) {
        take_until(separators);
        return Quoting::good;
    }
    text = unpadded.substr(1);
    for (take_until("\""); text.starts_with("\"\""); take_until("\"")) {
        content += '"';
        text.remove_prefix(2);
    }
    if (text.empty()) return Quoting::unclosed;
    text.remove_prefix(1);
    return take_until(separators).empty() ? Quoting::good : Quoting::malformed;
}

}  // namespace sjoule
