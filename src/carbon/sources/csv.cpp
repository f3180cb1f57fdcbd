#include "carbon/sources/csv.hpp"

#include <utility>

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
    CsvRow row{1, {}};
    std::string cell;
    int line = 1;
    bool quoted = false;
    const auto end_row = [&] {
        row.cells.push_back(tidied(std::exchange(cell, {})));
        while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
        if (!row.cells.empty() && !row[0].starts_with('#')) rows.push_back(row);
        row = {line, {}};
    };
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char letter = text[at];
        if (letter == '\n') ++line;
        if (quoted && text.substr(at, 2) == "\"\"") {
            cell += text[at++];
        } else if (letter == '"' && (quoted || trim(cell).empty())) {
            quoted = !quoted;
        } else if (quoted || (letter != '\n' && letter != delimiter)) {
            cell += letter;
        } else if (letter == '\n') {
            end_row();
        } else if (delimiter != ' ' || !cell.empty()) {
            row.cells.push_back(tidied(std::exchange(cell, {})));
        }
    }
    end_row();
    return rows;
}

}  // namespace sjoule::grid
