#include "store/queries/node_interval.hpp"

#include <algorithm>

#include "core/model/hostlist.hpp"
#include "store/queries/stored_attempts.hpp"

namespace sjoule {

bool NodeInterval::contains(std::string_view node) const {
    return (after.empty() || host_order(after, node)) && (last.empty() || !host_order(last, node));
}

NodeInterval nodes_for_page(const StoreReader& store, const std::set<RawJobId>& raw_ids, const NodePage& page) {
    if (page.most == 0) return {};
    NodeInterval range{page.after, ""};
    const std::size_t most = std::min(page.most, most_parts_with_series);
    std::size_t parts = 0;
    // One more than the page has, to show whether another page follows.
    std::set<std::string, decltype(&host_order)> first{host_order};
    for (const RawJobId raw_id : raw_ids) {
        for (auto& [node, first_seen] : store.part_names(raw_id)) {
            ++parts;
            if (!range.contains(node) || (first.size() > most && host_order(*first.rbegin(), node))) continue;
            first.insert(std::move(node));
            if (first.size() > most + 1) first.erase(std::prev(first.end()));
        }
    }
    if (parts <= most_parts_with_series) return {};
    if (first.size() > most) range.last = *std::next(first.rbegin());
    return range;
}

std::vector<NodeUsage> parts_on(const StoreReader& store, RawJobId raw_id, const NodeInterval& nodes) {
    std::set<std::string> wanted;
    // Two attempts do not begin in the same second.
    std::set<std::chrono::sys_seconds> starts;
    for (auto& [node, first_seen] : store.part_names(raw_id)) {
        const bool is_new_start = starts.insert(std::chrono::floor<std::chrono::seconds>(first_seen)).second;
        if (is_new_start || nodes.contains(node)) wanted.insert(std::move(node));
    }
    std::vector<NodeUsage> parts;
    for (const std::string& node : wanted)
        std::ranges::move(store.usages(raw_id, false, node), std::back_inserter(parts));
    return parts;
}

}  // namespace sjoule
