#include "core/model/decimal.hpp"

#include <fmt/core.h>

#include <array>

namespace sjoule {
namespace {

constexpr std::array<double, 9> decimal_scales{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8};
constexpr std::size_t decimal_room = 24;

// Writes a count of tenths, hundredths or the like, and returns the text's end.
char* write_scaled(char* into, std::uint64_t count, int decimals) {
    std::array<char, decimal_room> digits{};
    char* first = digits.data() + digits.size();
    for (int place = 0; place <= decimals || count > 0; ++place, count /= 10) {
        if (place == decimals && place > 0) *--first = '.';
        *--first = static_cast<char>('0' + count % 10);
    }
    return std::copy(first, digits.data() + digits.size(), into);
}

}  // namespace

std::string with_decimals(double number, int decimals) {
    const auto place = static_cast<std::size_t>(decimals);
    if (place < decimal_scales.size() && !std::signbit(number) && number * decimal_scales.at(place) < 1e9) {
        const double scaled = number * decimal_scales.at(place);
        const auto count = static_cast<std::uint32_t>(scaled);
        // The product is off by under 1e-7, which can change the rounding only near a half.
        if (const double rest = scaled - count; std::abs(rest - 0.5) > 1e-6) {
            std::array<char, decimal_room> text{};
            return {text.data(), write_scaled(text.data(), count + (rest > 0.5 ? 1 : 0), decimals)};
        }
    }
    return fmt::format("{:.{}f}", number, decimals);
}

std::string with_digits(double number, int digits) {
    int decimals = digits + 1;
    for (const double decade : {0.1, 1.0, 10.0}) decimals -= number >= decade ? 1 : 0;
    const bool is_ordinary = number >= 0.01 && number < 100;
    if (!is_ordinary || decimals < 1) return fmt::format("{:.{}g}", number, digits);
    std::string text = with_decimals(number, decimals);
    while (text.back() == '0') text.pop_back();
    if (text.back() == '.') text.pop_back();
    return text;
}

void write_shortest(TextBuffer& out, double number) {
    constexpr std::int64_t scale = 10'000;
    // Two decimals of at most 15 digits are never the same double. So one that reads back is the shortest.
    const std::int64_t count = !std::signbit(number) && number < 1e11 ? std::llrint(number * scale) : -1;
    if (count < 0 || static_cast<double>(count) / scale != number) {
        out.put(fmt::format("{}", number));
        return;
    }
    out.put_integer(count / scale);
    if (count % scale == 0) return;
    char* end = out.room(decimal_room);
    *end++ = '.';
    for (std::int64_t rest = count % scale; rest > 0; rest = rest * 10 % scale)
        *end++ = static_cast<char>('0' + rest * 10 / scale);
    out.end_at(end);
}

}  // namespace sjoule
