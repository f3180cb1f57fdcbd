#include "core/model/text.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/model/number_range.hpp"

namespace sjoule {
namespace {

struct Character {
    std::uint32_t code = 0;
    std::size_t length = 0;
};

std::optional<Character> decode_utf8(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text.front());
    if (lead < 0x80) return Character{lead, 1};
    if (lead < 0xc2 || lead > 0xf4) return std::nullopt;
    const std::size_t length = 2U + (lead >= 0xe0 ? 1U : 0U) + (lead >= 0xf0 ? 1U : 0U);
    if (text.size() < length) return std::nullopt;
    std::uint32_t code = lead & (0x7fU >> length);
    for (const char next : text.substr(1, length - 1)) {
        const auto byte = static_cast<unsigned char>(next);
        if ((byte & 0xc0U) != 0x80) return std::nullopt;
        code = (code << 6U) | (byte & 0x3fU);
    }
    constexpr std::array<std::uint32_t, 5> smallest{0, 0, 0x80, 0x800, 0x10000};
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    if (code < smallest.at(length) || code > 0x10ffff || surrogate) return std::nullopt;
    return Character{code, length};
}

bool steers_display(std::uint32_t code) {
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

std::string hexadecimal(std::uint32_t value, std::size_t digits) {
    std::string text(digits, '0');
    for (; digits > 0; value /= 16) text[--digits] = std::string_view{"0123456789abcdef"}[value % 16];
    return text;
}

}  // namespace

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const auto first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) return {};
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lower_case(std::string_view text) {
    std::string result{text};
    for (char& letter : result) {
        if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
    }
    return result;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> fields;
    if (text.empty()) return fields;
    for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
        fields.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    fields.push_back(text);
    return fields;
}

std::vector<std::string_view> words(std::string_view text) {
    std::vector<std::string_view> found;
    for (text = trim(text); !text.empty(); text = trim(text)) {
        found.push_back(text.substr(0, text.find_first_of(" \t")));
        text.remove_prefix(found.back().size());
    }
    return found;
}

void add_sentence(std::string& text, std::string_view sentence) {
    if (!text.empty() && !sentence.empty()) text += ' ';
    text += sentence;
}

void add_once(std::vector<std::string>& list, const std::string& text) {
    if (std::find(list.begin(), list.end(), text) == list.end()) list.push_back(text);
}

std::optional<std::vector<int>> parse_index_list(std::string_view text) {
    constexpr std::size_t most_indices = 65536;
    std::vector<int> indices;
    for (const auto entry : split(trim(text), ',')) {
        const auto range = parse_number_range<std::uint16_t>(entry);
        if (!range || indices.size() > most_indices) return std::nullopt;
        for (int index = range->first; index <= range->last; ++index) indices.push_back(index);
    }
    return indices;
}

std::string printable(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const auto character = decode_utf8(text);
        const std::size_t length = character ? character->length : 1;
        if (character && !steers_display(character->code)) {
            result += text.substr(0, length);
        } else if (length == 1) {
            result += "\\x" + hexadecimal(static_cast<unsigned char>(text.front()), 2);
        } else {
            result += "\\u" + hexadecimal(character->code, 4);
        }
        text.remove_prefix(length);
    }
    return result;
}

}  // namespace sjoule
