#pragma once

#include "store/database/store.hpp"

// A page of a large job's series must not read the whole job, or all pages together would take the square of its nodes.
namespace sjoule {

// The nodes whose names come after that one.
struct NodePage {
    std::string after;
    std::size_t most = 0;  // 0 is all.
};

// In the order of host lists. An empty name is an open end.
struct NodeInterval {
    std::string after;
    std::string last;

    [[nodiscard]] bool is_all() const { return after.empty() && last.empty(); }
    [[nodiscard]] bool contains(std::string_view node) const;
};

// The nodes that can be on that page of a job's series. It is all of them unless the job is large.
NodeInterval nodes_for_page(const StoreReader& store, const std::set<RawJobId>& raw_ids, const NodePage& page);

// The parts on those nodes, without their steps. A few others are added, so that every attempt has a part.
std::vector<NodeUsage> parts_on(const StoreReader& store, RawJobId raw_id, const NodeInterval& nodes);

}  // namespace sjoule
