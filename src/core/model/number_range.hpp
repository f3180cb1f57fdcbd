#pragma once

#include "core/model/text.hpp"

namespace sjoule {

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

}  // namespace sjoule
