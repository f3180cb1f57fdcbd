#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "core/model/result.hpp"

namespace sjoule {

// For a file that is read whole. Each line and each cell takes far more memory than the one byte that can make it.
inline Result<> check_lines(std::string_view text) {
    constexpr std::size_t most_lines = 2'000'000;
    constexpr std::size_t longest_line_bytes = std::size_t{4} << 20U;
    for (std::size_t number = 1; !text.empty(); ++number) {
        if (number > most_lines) return fail("it has more than the limit of 2,000,000 lines. Give a part of it.");
        const std::size_t length = std::min(text.find('\n'), text.size());
        if (length > longest_line_bytes) {
            return fail("line " + std::to_string(number) +
                        " is longer than the limit of 4 MiB. Check that this is the right file.");
        }
        text.remove_prefix(std::min(length + 1, text.size()));
    }
    return {};
}

}  // namespace sjoule
