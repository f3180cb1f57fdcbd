#include "site/plan/node_numbers.hpp"

#include <algorithm>

namespace sjoule {

std::int64_t NodeNumbers::add(std::string_view cluster, std::string_view hostlist, std::vector<NodeRange>& ranges) {
    if (!parser_.parse(hostlist)) return 0;
    for (const HostRange& hosts : parser_.ranges()) {
        auto family = families_.find(std::tuple{hosts.stem, hosts.digits, cluster});
        if (family == families_.end()) {
            const std::tuple key{std::string{hosts.stem}, hosts.digits, std::string{cluster}};
            family = families_.emplace(key, static_cast<std::uint32_t>(blocks_.size())).first;
            blocks_.emplace_back();
        }
        Block& block = blocks_[family->second][hosts.first];
        block.last = std::max(block.last, hosts.last);
        ranges.push_back({family->second, hosts.first, hosts.last - hosts.first + 1});
    }
    return parser_.count();
}

void NodeNumbers::finish(std::span<NodeRange> ranges) {
    for (auto& blocks : blocks_) {
        for (auto block = blocks.begin(); block != blocks.end(); ++block) {
            auto& [last, number] = block->second;
            for (auto next = std::next(block); next != blocks.end() && next->first <= last; next = blocks.erase(next))
                last = std::max(last, next->second.last);
            number = static_cast<std::uint32_t>(count_);
            count_ += std::int64_t{last} - block->first + 1;
        }
    }
    for (NodeRange& range : ranges) range.first = find(range.family, range.first).value_or(0);
}

std::optional<std::uint32_t> NodeNumbers::find(std::uint32_t family, std::uint32_t in_name) const {
    const auto after = blocks_[family].upper_bound(in_name);
    if (after == blocks_[family].begin()) return std::nullopt;
    const auto& [first, block] = *std::prev(after);
    return in_name <= block.last ? std::optional{block.number + in_name - first} : std::nullopt;
}

std::optional<std::uint32_t> NodeNumbers::number_of(std::string_view node) const {
    HostRanges parser;
    if (!parser.parse(node) || parser.count() != 1) return std::nullopt;
    const HostRange& host = parser.ranges().front();
    for (auto family = families_.lower_bound(std::tuple{host.stem, host.digits, std::string_view{}});
         family != families_.end(); ++family) {
        if (std::get<0>(family->first) != host.stem || std::get<1>(family->first) != host.digits) break;
        if (const auto number = find(family->second, host.first)) return number;
    }
    return std::nullopt;
}

}  // namespace sjoule
