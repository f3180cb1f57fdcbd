#pragma once

#include <array>
#include <charconv>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sjoule {

std::string_view trim(std::string_view text);

// Of ASCII letters alone.
std::string lower_case(std::string_view text);

// Keeps empty fields. An empty text has none.
std::vector<std::string_view> split(std::string_view text, char separator);

// The runs of characters between spaces and tabs.
std::vector<std::string_view> words(std::string_view text);

// Appends a sentence, which may be empty.
void add_sentence(std::string& text, std::string_view sentence);

// Appends the text unless the list has it.
void add_once(std::vector<std::string>& list, const std::string& text);

// Empty unless the whole text is one number that fits.
template <class Integer>
std::optional<Integer> parse_integer(std::string_view text) {
    Integer value{};
    const char* end = std::to_address(text.end());
    const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, value);
    if (error != std::errc{} || stop != end) return std::nullopt;
    return value;
}

template <class Integer>
struct NumberRange {
    Integer first = 0;
    Integer last = 0;
};

// "3-7", or "3" alone. Empty if it is malformed or runs backwards.
template <class Integer>
std::optional<NumberRange<Integer>> parse_number_range(std::string_view text) {
    const auto dash = text.find('-');
    const auto first = parse_integer<Integer>(text.substr(0, dash));
    const auto last = dash == std::string_view::npos ? first : parse_integer<Integer>(text.substr(dash + 1));
    if (!first || !last || *last < *first) return std::nullopt;
    return NumberRange<Integer>{*first, *last};
}

// The value of an enumeration whose name that is.
template <class Enum, std::size_t size>
std::optional<Enum> named(const std::array<std::string_view, size>& names, std::string_view name) {
    for (std::size_t i = 0; i < size; ++i) {
        if (names[i] == name) return static_cast<Enum>(i);
    }
    return std::nullopt;
}

// "0-2,5" is 0, 1, 2 and 5, as Slurm and the kernel write sets of cores and GPUs.
std::optional<std::vector<int>> parse_index_list(std::string_view text);

struct Character {
    std::optional<char32_t> code;  // Empty for a byte that is not UTF-8.
    std::size_t bytes = 0;
};

// The text must not be empty.
Character first_character(std::string_view text);

// Spells out control characters, direction overrides and bytes that are not UTF-8, so that
// a user's text can neither steer a terminal nor forge a line.
std::string printable(std::string_view text);

// Slurm copies users' texts into its JSON byte for byte, and one stray byte makes a parser refuse all of it.
// This escapes such a byte, so that the parsed string has "\xff", as `printable` writes it.
std::string json_with_valid_utf8(std::string_view json);

// Writes each byte as %XX, apart from ASCII letters, digits and the characters in `keep`.
std::string percent_encoded(std::string_view text, std::string_view keep);

}  // namespace sjoule
