#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

// Finds every place of a character. memchr costs a call for each, which is most of the work where they are close.
namespace sjoule::sacct {

// Bit n tells of byte n, of 16.
inline std::uint64_t matches_in_16(const char* bytes, char wanted) {
#ifdef __SSE2__
    const __m128i block = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes));
    return static_cast<std::uint32_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(block, _mm_set1_epi8(wanted))));
#else
    std::uint64_t matches = 0;
    for (unsigned place = 0; place < 16; ++place) matches |= std::uint64_t{bytes[place] == wanted} << place;
    return matches;
#endif
}

// Of up to 64 bytes from `from` on. Nothing outside the text is read.
inline std::uint64_t matches_in_64(std::string_view text, std::size_t from, char wanted) {
    const std::size_t left = text.size() - from;
    const auto all_of = [wanted](const char* bytes) {
        return matches_in_16(bytes, wanted) | matches_in_16(bytes + 16, wanted) << 16U |
               matches_in_16(bytes + 32, wanted) << 32U | matches_in_16(bytes + 48, wanted) << 48U;
    };
    if (left >= 64) return all_of(text.data() + from);
    if (text.size() >= 64) return all_of(text.data() + text.size() - 64) >> (64 - left);
    std::uint64_t matches = 0;
    if (text.size() < 16) {
        for (std::size_t place = 0; place < left; ++place) matches |= (text[place] == wanted ? 1UL : 0UL) << place;
        return matches;
    }
    for (std::size_t place = 0; place + 16 < left; place += 16) {
        matches |= matches_in_16(text.data() + place, wanted) << place;
    }
    return matches | matches_in_16(text.data() + left - 16, wanted) << (left - 16);
}

template <class Visit>
void for_each_place(std::string_view text, char wanted, Visit visit) {
    for (std::size_t from = 0; from < text.size(); from += 64) {
        for (auto matches = matches_in_64(text, from, wanted); matches != 0; matches &= matches - 1) {
            visit(from + static_cast<std::size_t>(std::countr_zero(matches)));
        }
    }
}

}  // namespace sjoule::sacct
