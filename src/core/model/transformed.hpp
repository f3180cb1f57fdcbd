#pragma once

#include <functional>
#include <vector>

namespace sjoule {

// Applies a function or a member pointer to each item. C++20 cannot collect a view into a vector.
auto transformed(auto&& items, auto&& function) {
    std::vector<std::decay_t<decltype(std::invoke(function, *std::begin(items)))>> results;
    results.reserve(std::size(items));
    for (auto& item : items) results.push_back(std::invoke(function, item));
    return results;
}

}  // namespace sjoule
