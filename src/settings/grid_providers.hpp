#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/ranges.hpp"

namespace sjoule {

// A service of intensities, as the settings know it. How it is asked is in carbon/sources/services.cpp.
struct GridProvider {
    std::string_view name;           // In carbon.provider and --provider.
    std::string_view title;          // For people.
    std::string_view needed_region;  // Empty if it answers without one.
};

inline constexpr std::array grid_providers{
    GridProvider{"neso", "NESO", ""},
    GridProvider{"electricity-maps", "Electricity Maps", "a zone such as DE"},
    GridProvider{"energy-charts", "Energy-Charts", "a country such as de"},
    GridProvider{"url", "carbon.url", ""},
};

inline std::vector<std::string> grid_provider_names() {
    return to_vector(grid_providers, [](const GridProvider& provider) { return std::string{provider.name}; });
}

}  // namespace sjoule
