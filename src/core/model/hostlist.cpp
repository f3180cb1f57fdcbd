#include "core/model/hostlist.hpp"

#include <algorithm>
#include <cstdint>
#include <tuple>

#include "core/model/number_range.hpp"
#include "core/model/text.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_names = 100'000;
using Names = std::vector<std::string>;

std::string padded(std::uint64_t number, std::size_t width) {
    const std::string digits = std::to_string(number);
    return std::string(width - std::min(width, digits.size()), '0') + digits;
}

std::optional<Names> expand_ranges(std::string_view ranges) {
    Names numbers;
    for (const auto entry : split(ranges, ',')) {
        const auto range = parse_number_range<std::uint32_t>(entry);
        if (!range || numbers.size() + (range->last - range->first) > most_names) return std::nullopt;
        const std::size_t width = std::min(entry.find('-'), entry.size());
        for (std::uint64_t number = range->first; number <= range->last; ++number)
            numbers.push_back(padded(number, width));
    }
    if (numbers.empty()) return std::nullopt;
    return numbers;
}

// Consumes one pattern and the comma after it.
std::optional<Names> expand_pattern(std::string_view& text) {
    Names names{""};
    while (true) {
        const auto stop = std::min(text.find_first_of("[],"), text.size());
        for (auto& name : names) name += text.substr(0, stop);
        const char mark = stop < text.size() ? text[stop] : ',';
        text.remove_prefix(std::min(stop + 1, text.size()));
        if (mark == ',') return names;
        const auto close = text.find(']');
        if (mark == ']' || close == std::string_view::npos) return std::nullopt;
        const auto numbers = expand_ranges(text.substr(0, close));
        if (!numbers || names.size() * numbers->size() > most_names) return std::nullopt;
        text.remove_prefix(close + 1);
        Names longer;
        for (const auto& name : names) {
            for (const auto& number : *numbers) longer.push_back(name + number);
        }
        names = std::move(longer);
    }
}

struct NumberedName {
    std::string_view prefix;
    std::string_view digits;

    explicit NumberedName(std::string_view name)
        : prefix{name.substr(0, name.find_last_not_of("0123456789") + 1)}, digits{name.substr(prefix.size())} {}

    [[nodiscard]] bool precedes(const NumberedName& next) const {
        const auto number = parse_integer<std::uint32_t>(digits);
        return number && padded(std::uint64_t{*number} + 1, digits.size()) == next.digits;
    }
};

}  // namespace

std::optional<Names> expand_hostlist(std::string_view text) {
    Names all;
    while (!text.empty()) {
        const auto names = expand_pattern(text);
        if (!names || all.size() + names->size() > most_names) return std::nullopt;
        if (!names->front().empty()) all.insert(all.end(), names->begin(), names->end());
    }
    return all;
}

bool host_order(std::string_view a, std::string_view b) {
    const NumberedName left{a};
    const NumberedName right{b};
    return std::tuple{left.prefix, left.digits.size(), left.digits} <
           std::tuple{right.prefix, right.digits.size(), right.digits};
}

std::string compress_hostlist(Names names) {
    std::sort(names.begin(), names.end(), host_order);
    std::string text;
    for (std::size_t next = 0; next < names.size();) {
        const std::size_t first = next;
        const NumberedName head{names[first]};
        const auto in_group = [&](std::size_t index) {
            return index < names.size() && !head.digits.empty() && NumberedName{names[index]}.prefix == head.prefix;
        };
        std::string ranges;
        do {
            const std::size_t range_start = next++;
            while (in_group(next) && NumberedName{names[next - 1]}.precedes(NumberedName{names[next]})) ++next;
            (ranges += ranges.empty() ? "" : ",") += NumberedName{names[range_start]}.digits;
            if (next - range_start > 1) (ranges += '-') += NumberedName{names[next - 1]}.digits;
        } while (in_group(next));
        (text += text.empty() ? "" : ",") += head.prefix;
        text += next - first > 1 ? "[" + ranges + "]" : ranges;
    }
    return text;
}

}  // namespace sjoule
