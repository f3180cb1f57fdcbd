#pragma once

#include "slurm/sacct/layout.hpp"

namespace sjoule::sacct {

// Whether the cell looks like one of a column of that shape.
bool fits(Shape shape, std::string_view cell);

enum class Alignment : std::uint8_t { found, none, ambiguous };

// sacct does not quote, so a row has more pieces than columns if some of its cells hold the delimiter. This joins
// the pieces again, provided that every way in which they fit the columns gives the same cells to those that are read.
// The pieces must lie in order in one text, and be at least as many as the columns.
Alignment realign(const Layout& layout, const Cells& pieces, Cells& cells);

}  // namespace sjoule::sacct
