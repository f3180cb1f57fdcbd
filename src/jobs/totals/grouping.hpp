#pragma once

#include <array>
#include <optional>
#include <string>

#include "core/model/result.hpp"

namespace sjoule {

enum class Grouping : std::uint8_t { account, user, partition, month, weekday, hour, name, tag, node, year, cluster };

constexpr std::array<std::string_view, 11> grouping_names{"account", "user", "partition", "month", "weekday", "hour",
                                                          "name",    "tag",  "node",      "year",  "cluster"};
constexpr const auto& names_of(Grouping) { return grouping_names; }

// The one or two keys by which jobs are added up.
struct Groupings {
    Groupings(Grouping first_key = Grouping::account, std::optional<Grouping> second_key = {})
        : first{first_key}, second{second_key} {}

    [[nodiscard]] bool has(Grouping key) const { return first == key || second == key; }
    bool operator==(const Groupings&) const = default;

    Grouping first;
    std::optional<Grouping> second;
};

// "account" or "account,month"
Result<Groupings> parse_groupings(std::string_view text);
std::string to_string(const Groupings& by);

}  // namespace sjoule
