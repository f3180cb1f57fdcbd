#include "carbon/sources/csv.hpp"

#include <algorithm>
#include <utility>

#include "core/model/csv_cell.hpp"
#include "core/model/text.hpp"

namespace sjoule::grid {
namespace {

// Spreadsheets pad with no-break spaces.
std::string tidied(std::string cell) {
    for (const std::string_view space : {"\xc2\xa0", "\xe2\x80\xaf"}) {
        for (auto at = cell.find(space); at != std::string::npos; at = cell.find(space, at))
            cell.replace(at, space.size(), " ");
    }
    return std::string{trim(cell)};
}

}  // namespace

std::vector<CsvRow> csv_rows(std::string_view text, char delimiter) {
    std::vector<CsvRow> rows;
    const std::string separators{delimiter, '\n'};
    for (int line = 1; !text.empty();) {
        CsvRow row{line, {}};
        for (bool has_more = true; has_more;) {
            std::string cell;
            // A cell with bad quotes is kept, so that the error about its value can show it.
            take_csv_cell(text, separators, cell);
            has_more = text.starts_with(delimiter);
            text = text.substr(text.empty() ? 0 : 1);
            line += static_cast<int>(std::ranges::count(cell, '\n')) + (has_more ? 0 : 1);
            if (delimiter != ' ' || !cell.empty()) row.cells.push_back(tidied(std::move(cell)));
        }
        while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
        if (!row.cells.empty() && !row[0].starts_with('#')) rows.push_back(std::move(row));
    }
    return rows;
}

}  // namespace sjoule::grid
