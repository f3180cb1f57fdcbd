#pragma once

#include <map>
#include <span>
#include <tuple>

#include "core/model/hostlist.hpp"

namespace sjoule {

// Nodes with consecutive numbers.
struct NodeRange {
    std::uint32_t family = 0;  // They are of one cluster, and their names differ only in the number at the end.
    std::uint32_t first = 0;
    std::uint32_t count = 0;
};

// Numbers the nodes that host lists name, from 0. A list stays a few ranges, however many nodes it has.
class NodeNumbers {
public:
    // Appends the list's ranges and gives its number of nodes, which is 0 if it is malformed. Until finish(), a range
    // has the numbers in its nodes' names.
    std::int64_t add(std::string_view cluster, std::string_view hostlist, std::vector<NodeRange>& ranges);
    // Takes every range that add() has made.
    void finish(std::span<NodeRange> ranges);

    [[nodiscard]] std::int64_t count() const { return count_; }
    // Of the node with that name in any cluster.
    [[nodiscard]] std::optional<std::uint32_t> number_of(std::string_view node) const;

private:
    struct Block {
        std::uint32_t last = 0;    // In the name.
        std::uint32_t number = 0;  // Of its first node.
    };

    [[nodiscard]] std::optional<std::uint32_t> find(std::uint32_t family, std::uint32_t in_name) const;

    HostRanges parser_;
    std::map<std::tuple<std::string, std::uint32_t, std::string>, std::uint32_t, std::less<>> families_;
    std::vector<std::map<std::uint32_t, Block>> blocks_;  // For each family, by the first number in the name.
    std::int64_t count_ = 0;
};

}  // namespace sjoule
