#include "core/model/text.hpp"

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <locale>

namespace sjoule {
namespace {

// The C++ library's decoder needs no locale and no other library, so the plugin can use it too.
// The base class cannot be used directly, because its destructor is protected.
struct Utf8Decoder : std::codecvt<char32_t, char, std::mbstate_t> {};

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

Character first_character(std::string_view text) {
    char32_t code = static_cast<unsigned char>(text.front());
    if (code < 0x80) return {code, 1};
    std::mbstate_t state{};
    const char* stop = nullptr;
    char32_t* decoded = nullptr;
    Utf8Decoder{}.in(state, text.data(), text.data() + text.size(), stop, &code, &code + 1, decoded);
    // GCC 12's library lets surrogates through.
    if (decoded == &code || (code >= 0xd800 && code <= 0xdfff)) return {std::nullopt, 1};
    return {code, static_cast<std::size_t>(stop - text.data())};
}

std::string printable(std::string_view text) {
    const auto is_plain = [](char letter) { return letter >= ' ' && letter <= '~'; };
    std::string result{text.begin(), std::ranges::find_if_not(text, is_plain)};
    text.remove_prefix(result.size());
    while (!text.empty()) {
        const auto [code, length] = first_character(text);
        if (code && !steers_display(*code)) {
            result += text.substr(0, length);
        } else if (length == 1) {
            result += "\\x" + hexadecimal(static_cast<unsigned char>(text.front()), 2);
        } else {
            result += "\\u" + hexadecimal(code.value_or(0), 4);
        }
        text.remove_prefix(length);
    }
    return result;
}

std::string json_with_valid_utf8(std::string_view json) {
    std::string valid;
    while (!json.empty()) {
        const auto [code, length] = first_character(json);
        valid += code ? json.substr(0, length) : '\\' + printable(json.substr(0, 1));
        json.remove_prefix(length);
    }
    return valid;
}

std::string percent_encoded(std::string_view text, std::string_view keep) {
    constexpr std::string_view digits = "0123456789ABCDEF";
    std::string encoded;
    for (const char letter : text) {
        const auto byte = static_cast<unsigned char>(letter);
        if ((byte < 0x80 && std::isalnum(byte) != 0) || keep.find(letter) != std::string_view::npos) {
            encoded += letter;
        } else {
            encoded += {'%', digits[byte / 16], digits[byte % 16]};
        }
    }
    return encoded;
}

}  // namespace sjoule
