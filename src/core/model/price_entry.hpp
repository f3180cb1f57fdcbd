#pragma once

#include <bitset>
#include <chrono>
#include <optional>

namespace sjoule {

// One of [[site.prices]]. It holds at each moment whose own local date, weekday and time of day all match.
struct PriceEntry {
    double price_per_kwh = 0;
    std::optional<std::chrono::local_days> since{};
    std::optional<std::chrono::local_days> until{};  // The first day without it.
    std::bitset<7> weekdays{0x7f};                   // Monday is bit 0.
    // Since local midnight. If `to` is the earlier, the hours are those from `from` on and those before `to`.
    std::chrono::minutes from{0};
    std::chrono::minutes to = std::chrono::hours{24};
};

}  // namespace sjoule
