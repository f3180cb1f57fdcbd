#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace sjoule {

// From the weakest to the strongest. The numbers are sent.
enum class BaselineOrigin : std::uint8_t { assumed = 0, like_nodes = 1, learned = 2, configured = 3 };

constexpr std::array<std::string_view, 4> baseline_origin_names{"assumed", "from like nodes", "learned", "configured"};

// What a meter reads on an empty node, as an agent and the hub tell each other.
struct Baseline {
    std::string meter;
    std::string kind;  // The same for like hardware on other nodes.
    double watts = 0;
    BaselineOrigin origin = BaselineOrigin::assumed;

    bool operator==(const Baseline&) const = default;
};

}  // namespace sjoule
