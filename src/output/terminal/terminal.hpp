#pragma once

#include <cstddef>
#include <optional>

#include "output/text/text_page.hpp"

namespace sjoule {

// Plain unless `fd` is a terminal that can show more.
TextStyle style_for(int fd);

// Each is empty unless a terminal says it.
struct Window {
    std::optional<std::size_t> rows;
    std::optional<std::size_t> columns;
};

Window window_of(int fd);

// Text that overwrites the previous frame line by line, so that nothing flickers and Ctrl-C leaves nothing to restore.
std::string redrawn_in_place(const std::string& frame);

}  // namespace sjoule
