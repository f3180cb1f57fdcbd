#pragma once

#include <cstdint>
#include <string_view>

#include "core/model/compact.hpp"

// The numbers in cells. What sacct itself writes takes the short way; what a spreadsheet made of it, the long one.
namespace sjoule::sacct {

// A quantity, or below 0 the reason why there is none.
using Value = std::int64_t;
constexpr Value absent = -1;
constexpr Value unreadable = -2;
// Greater figures are held at this one, so that a few can be added or compared without overflow.
constexpr Value enormous = Value{1} << 60U;
constexpr Value mebibyte = Value{1} << 20U;

// Slurm's mark for a 32-bit number that is not set. The next one is "infinite".
constexpr Value unset_32_bits = 0xfffffffe;

constexpr bool known(Value value) { return value >= 0; }
constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

template <class Number>
constexpr Packed<Number> packed(Value value) {
    const bool fits =
        static_cast<std::uint64_t>(value) < static_cast<std::uint64_t>(std::numeric_limits<Number>::max());
    return fits ? Packed<Number>{static_cast<Number>(value)} : Packed<Number>{};
}

// Unlike packed(), it gives up no value of the type for unknown.
template <class Number>
constexpr std::optional<Number> narrowed(Value value) {
    return known(value) && value <= std::numeric_limits<Number>::max() ? std::optional{static_cast<Number>(value)}
                                                                       : std::nullopt;
}

// Absent unless both are known and the result is less than enormous.
inline Value product(Value a, Value b) {
    Value result = 0;
    return known(a) && known(b) && !__builtin_mul_overflow(a, b, &result) && result < enormous ? result : absent;
}

// Takes up to 18 digits off the front. Absent if there are none.
inline Value take_digits(std::string_view& text) {
    const char* const first = text.data();
    const std::size_t most = text.size() < 18 ? text.size() : 18;
    std::size_t count = 0;
    Value value = 0;
    for (; count < most && is_digit(first[count]); ++count) value = value * 10 + (first[count] - '0');
    text = {first + count, text.size() - count};
    return count == 0 ? absent : value;
}

inline bool take(std::string_view& text, char letter) {
    if (text.empty() || *text.data() != letter) return false;
    text = {text.data() + 1, text.size() - 1};
    return true;
}

// "12.0", "1,234,567", "1.2E+07", and "1.50K" for 1536 nodes.
Value parse_reformatted_count(std::string_view text);

inline Value parse_count(std::string_view text) {
    std::string_view rest = text;
    const Value value = take_digits(rest);
    return rest.empty() ? value : parse_reformatted_count(text);
}

// For ids and Unix times, which E notation must give to their last digit.
Value parse_exact_count(std::string_view text);

// "312.50G", in powers of 1024. A number alone is in `bare_unit`.
Value parse_bytes(std::string_view text, Value bare_unit);

// "101.63K", in powers of 1000.
Value parse_joules(std::string_view text);

// "1-02:03:04", "27:00:00" or "06:57.815". "06:57" is minutes and seconds from sacct, but may be hours and minutes
// from a spreadsheet.
Value parse_milliseconds(std::string_view text, bool from_spreadsheet);

struct MemoryRequest {
    enum class Per : std::uint8_t { job, node, cpu };

    Value bytes = absent;
    Per per = Per::job;
};

MemoryRequest parse_memory_request(std::string_view text);

struct ExitCode {
    Value status = absent;
    Value signal = absent;
};

ExitCode parse_exit_code(std::string_view text);

// Whether it is one of the words that sacct puts where it has no number, such as "UNLIMITED".
bool stands_for_nothing(std::string_view text);

bool equal_ignoring_case(std::string_view a, std::string_view b);

}  // namespace sjoule::sacct
