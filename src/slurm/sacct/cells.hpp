#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/csv_cell.hpp"

// Cuts a record's text into cells.
namespace sjoule::sacct {

using Cells = std::vector<std::string_view>;

struct Extent {
    std::size_t begin = 0;
    std::size_t width = 0;
};

// The quick way, for a delimiter that is not empty. False unless there are exactly as many cells as places for them.
bool split_exactly(std::string_view text, std::string_view delimiter, std::span<std::string_view> cells);

// An empty delimiter leaves the text whole.
void split_all(std::string_view text, std::string_view delimiter, Cells& cells);

// Reads one record of CSV. The cells point into `storage`.
Quoting split_quoted(std::string_view text, char separator, std::string& storage, Cells& cells);

// The line that a spreadsheet was given, from the row that it saved: without quotes, and the empty cells around it.
Quoting unwrap(std::string_view text, char separator, std::string& line);

// Those of the row of dashes under a header. Empty for any other line.
std::vector<Extent> extents_of(std::string_view dashes);

// False if there is text beyond the last column.
bool split_fixed(std::string_view text, std::span<const Extent> extents, Cells& cells);

}  // namespace sjoule::sacct
