#pragma once

#include <string>
#include <vector>

namespace sjoule::grid {

struct CsvRow {
    int line = 0;
    std::vector<std::string> cells;  // Unquoted and trimmed, and without the empty ones at its end.

    [[nodiscard]] std::string_view operator[](std::size_t column) const {
        return column < cells.size() ? std::string_view{cells[column]} : std::string_view{};
    }
};

// Without those that are empty or begin with #. A run of spaces is one delimiter.
std::vector<CsvRow> csv_rows(std::string_view text, char delimiter);

}  // namespace sjoule::grid
