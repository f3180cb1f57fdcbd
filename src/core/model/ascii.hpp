#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace sjoule {

// Whether every byte is from a space to a tilde, and is none of those letters. It tests eight bytes at a time.
template <char... letters>
bool is_printable_ascii_without(std::string_view text) {
    constexpr std::size_t word_bytes = sizeof(std::uint64_t);
    constexpr std::uint64_t ones = 0x0101'0101'0101'0101;
    // In an ASCII byte, a subtraction sets the top bit only if it goes below zero, and adding 1 only for DEL.
    const auto flags_of = [](std::uint64_t word) {
        return ((word | (word + ones) | (word - ones * ' ')) | ... | ((word ^ ones * letters) - ones));
    };
    const auto word_at = [&](std::size_t place) {
        std::uint64_t word = 0;
        std::memcpy(&word, text.data() + place, word_bytes);
        return word;
    };
    std::uint64_t flags = 0;
    if (text.size() < word_bytes) {
        std::uint64_t word = ones * 'a';
        for (const char letter : text) word = word << 8U | static_cast<unsigned char>(letter);
        flags = flags_of(word);
    } else {
        for (std::size_t place = 0; place + word_bytes < text.size(); place += word_bytes)
            flags |= flags_of(word_at(place));
        flags |= flags_of(word_at(text.size() - word_bytes));
    }
    return (flags & ones * 0x80) == 0;
}

}  // namespace sjoule
