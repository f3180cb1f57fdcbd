#pragma once

#include "output/text/table.hpp"

namespace sjoule {

// The hub's one row about an erasure, as sentences.
std::string render_erasure(const Table& table);

}  // namespace sjoule
