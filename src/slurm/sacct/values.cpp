#include "slurm/sacct/values.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/model/text.hpp"

namespace sjoule::sacct {
namespace {

struct Decimal {
    double value = 0;
    int last_digit_exponent = 0;  // 3 for 1.2E+04, whose last digit counts thousands.
    bool has_exponent = false;
};

Value rounded(double value) { return value < static_cast<double>(enormous) ? std::llround(value) : enormous; }

std::optional<Decimal> take_decimal(std::string_view& text) {
    Decimal number;
    const auto take_run = [&] {
        int count = 0;
        for (; !text.empty() && is_digit(text.front()) && count < 40; text.remove_prefix(1), ++count) {
            number.value = number.value * 10 + (text.front() - '0');
        }
        return count;
    };
    if (take_run() == 0) return std::nullopt;
    if (take(text, '.') || take(text, ',')) number.last_digit_exponent = -take_run();
    if (text.size() > 1 && (take(text, 'E') || take(text, 'e'))) {
        take(text, '+');
        const Value exponent = take_digits(text);
        if (!known(exponent) || exponent > 40) return std::nullopt;
        number.last_digit_exponent += static_cast<int>(exponent);
        number.has_exponent = true;
    }
    const double scale = std::pow(10.0, std::abs(number.last_digit_exponent));
    number.value = number.last_digit_exponent < 0 ? number.value / scale : number.value * scale;
    return number;
}

// Many locales group digits with one of the spaces that do not break.
std::string with_plain_spaces(std::string_view text) {
    std::string plain{text.substr(0, 64)};
    for (const std::string_view space : {"\xc2\xa0", "\xe2\x80\xaf", "\xa0"}) {
        for (auto place = plain.find(space); place != std::string::npos; place = plain.find(space))
            plain.replace(place, space.size(), " ");
    }
    return plain;
}

// "1.000" could as well be 1, so one group must show that it is no fraction of a whole number.
Value parse_grouped(std::string_view text) {
    const auto first_mark = text.find_first_of(",. '");
    if (first_mark == 0 || first_mark > 3 || text.size() > 23 || text.front() == '0') return unreadable;
    const char mark = text[first_mark];
    Value value = take_digits(text);
    int groups = 0;
    for (; known(value) && take(text, mark); ++groups) {
        const std::size_t before = text.size();
        const Value group = take_digits(text);
        if (before - text.size() != 3) return unreadable;
        value = value * 1000 + group;
    }
    const bool could_be_fraction = groups == 1 && value % 1000 == 0 && (mark == '.' || mark == ',');
    return text.empty() && !could_be_fraction ? value : unreadable;
}

constexpr int power_of(char suffix) {
    switch (suffix) {
        case 'K':
            return 1;
        case 'M':
            return 2;
        case 'G':
            return 3;
        case 'T':
            return 4;
        case 'P':
            return 5;
        case 'E':
            return 6;
        default:
            return 0;
    }
}

Value parse_scaled(std::string_view text, Value base, Value bare_unit) {
    if (text.empty()) return absent;
    const int power = power_of(text.back());
    if (power == 0) {
        const Value count = parse_count(text);
        if (!known(count)) return count;
        return known(product(count, bare_unit)) ? count * bare_unit : enormous;
    }
    constexpr std::array<Value, 7> thousands{
        1, 1000, 1'000'000, 1'000'000'000, 1'000'000'000'000, 1'000'000'000'000'000, 1'000'000'000'000'000'000};
    const Value unit = base == 1024 ? Value{1} << (10 * power) : thousands.at(static_cast<std::size_t>(power));
    text.remove_suffix(1);
    const Value whole = take_digits(text);
    if (!known(whole)) return unreadable;
    if (text.empty()) return known(product(whole, unit)) ? whole * unit : enormous;
    if (!take(text, '.') && !take(text, ',')) return unreadable;
    const std::size_t places = text.size();
    const Value fraction = take_digits(text);
    if (!text.empty() || places == 0 || places > 2) return unreadable;
    const double hundredths = static_cast<double>(whole) * 100 + static_cast<double>(fraction * (places == 1 ? 10 : 1));
    return rounded(hundredths * static_cast<double>(unit) / 100);
}

Value take_fraction_as_milliseconds(std::string_view& text) {
    Value milliseconds = 0;
    for (Value worth = 100; !text.empty() && is_digit(text.front()); worth /= 10, text.remove_prefix(1)) {
        milliseconds += worth * (text.front() - '0');
    }
    return milliseconds;
}

Value parse_any_duration(std::string_view text, bool from_spreadsheet) {
    constexpr Value most_in_a_part = 1'000'000'000;
    Value days = absent;
    Value hours = take_digits(text);
    if (known(hours) && take(text, '-')) days = std::exchange(hours, take_digits(text));
    if (!known(hours) || !take(text, ':')) return unreadable;
    Value minutes = take_digits(text);
    const bool has_hours = take(text, ':');
    const std::size_t before_seconds = text.size();
    Value seconds = has_hours ? take_digits(text) : 0;
    if (!known(minutes) || minutes > 59 || (has_hours && before_seconds - text.size() != 2)) return unreadable;
    const bool has_fraction = take(text, '.') || take(text, ',');
    const Value milliseconds = has_fraction ? take_fraction_as_milliseconds(text) : 0;
    if (!has_hours) {
        if (known(days) || (from_spreadsheet && !has_fraction && hours + minutes > 0)) return unreadable;
        seconds = std::exchange(minutes, std::exchange(hours, 0));
    }
    if (has_hours && !known(days) && hours <= 12 && (text == " AM" || text == " PM")) {
        hours = hours % 12 + (text == " PM" ? 12 : 0);
        text = {};
    }
    if (!text.empty() || seconds > 59 || std::max({days, hours, minutes}) > most_in_a_part) return unreadable;
    return (((std::max<Value>(days, 0) * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000 + milliseconds;
}

}  // namespace

Value parse_reformatted_count(std::string_view text) {
    text = trim(text);
    if (stands_for_nothing(text)) return absent;
    if (const Value grouped = parse_grouped(with_plain_spaces(text)); known(grouped)) return grouped;
    const auto number = take_decimal(text);
    if (!number) return unreadable;
    // Slurm shortens a count only where that loses nothing.
    if (text == "K") return rounded(number->value * 1024) % 512 == 0 ? rounded(number->value * 1024) : unreadable;
    const bool could_be_grouped = !number->has_exponent && number->last_digit_exponent == -3 && number->value > 0;
    if (!text.empty() || could_be_grouped || number->value != std::floor(number->value)) return unreadable;
    return rounded(number->value);
}

Value parse_exact_count(std::string_view text) {
    std::string_view rest = trim(text);
    const auto number = take_decimal(rest);
    if (!number || !rest.empty() || number->last_digit_exponent > 0) return unreadable;
    return number->value == std::floor(number->value) ? rounded(number->value) : unreadable;
}

Value parse_bytes(std::string_view text, Value bare_unit) { return parse_scaled(text, 1024, bare_unit); }

Value parse_joules(std::string_view text) { return parse_scaled(text, 1000, 1); }

Value parse_milliseconds(std::string_view text, bool from_spreadsheet) {
    if (text.empty()) return absent;
    const std::size_t day_digits = text.size() > 9 ? text.size() - 9 : 0;
    std::string_view days_text = text.substr(0, std::min<std::size_t>(day_digits, 9));
    const Value days = day_digits > 0 && text[days_text.size()] == '-' ? take_digits(days_text) : 0;
    const bool has_clock = text.size() == 8 || (day_digits > 0 && day_digits <= 9 && days_text.empty());
    if (const char* at = has_clock ? text.data() + text.size() - 8 : nullptr;
        has_clock && at[2] == ':' && at[5] == ':') {
        const auto digit = [at](int place) { return static_cast<unsigned>(at[place] - '0'); };
        if (std::max({digit(0), digit(1), digit(4), digit(7)}) <= 9 && std::max(digit(3), digit(6)) <= 5) {
            const unsigned minutes = digit(0) * 600 + digit(1) * 60 + digit(3) * 10 + digit(4);
            return (days * 86400 + Value{minutes * 60 + digit(6) * 10 + digit(7)}) * 1000;
        }
    }
    if (!is_digit(text.front())) return stands_for_nothing(text) ? absent : unreadable;
    return parse_any_duration(text, from_spreadsheet);
}

MemoryRequest parse_memory_request(std::string_view text) {
    // From 21.08 to 23.02.5, a request without memory was printed as junk that ends in a question mark.
    // While the job waits, 22.05 can also print Slurm's mark for "unset", rounded up to 2^64.
    if (text.empty() || text.back() == '?' || text.starts_with("184467440737095516")) return {};
    MemoryRequest request;
    if (text.back() == 'n') request.per = MemoryRequest::Per::node;
    if (text.back() == 'c') request.per = MemoryRequest::Per::cpu;
    if (request.per != MemoryRequest::Per::job) text.remove_suffix(1);
    request.bytes = parse_bytes(text, mebibyte);
    return request;
}

ExitCode parse_exit_code(std::string_view text) {
    if (text.empty()) return {};
    const Value status = take_digits(text);
    const Value signal = take(text, ':') ? take_digits(text) : absent;
    // A spreadsheet takes it for a time of day, and adds the seconds.
    const bool whole = text.empty() || text == ":00";
    if (!known(status) || !known(signal) || status > 255 || signal > 255 || !whole) return {unreadable, unreadable};
    return {status, signal};
}

bool stands_for_nothing(std::string_view text) {
    constexpr std::array<std::string_view, 8> words{"",        "Unknown",         "None", "UNLIMITED",
                                                    "INVALID", "Partition_Limit", "N/A",  "NaN"};
    const bool cut = text.size() > 3 && text.back() == '+';
    if (cut) text.remove_suffix(1);
    return std::any_of(words.begin(), words.end(), [&](std::string_view word) {
        return equal_ignoring_case(text, cut ? word.substr(0, text.size()) : word);
    });
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
    const auto lower = [](char letter) { return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter; };
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), [&](char x, char y) { return lower(x) == lower(y); });
}

}  // namespace sjoule::sacct
