#pragma once

#include <tuple>

#include "core/model/usage.hpp"

namespace sjoule {

// Its node, its raw id, and when the node first saw it.
using PartName = std::tuple<std::string, RawJobId, WallTime>;

inline PartName part_name(const NodeUsage& part) { return {part.node, part.identity.raw_id, part.first_seen}; }

// Brings stored parts up to date with what their nodes have just said.
void overlay_parts(std::vector<NodeUsage>& parts, std::vector<NodeUsage> fresh);

}  // namespace sjoule
