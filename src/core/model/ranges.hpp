#pragma once

#include <functional>
#include <ranges>
#include <vector>

namespace sjoule {

// What a function or a pointer to a member gives for each element. C++23 has std::ranges::to for this.
template <class Range, class Projection>
auto to_vector(Range&& range, Projection projection) {
    std::vector<std::remove_cvref_t<std::invoke_result_t<Projection&, std::ranges::range_reference_t<Range>>>> all;
    all.reserve(std::ranges::size(range));
    for (auto& element : range) all.push_back(std::invoke(projection, element));
    return all;
}

inline constexpr auto pointer_to = [](auto& element) { return &element; };

}  // namespace sjoule
