#pragma once

#include <string>
#include <variant>
#include <vector>

#include "core/model/finding.hpp"
#include "core/model/job.hpp"

namespace sjoule {

struct Timeline;

// monostate is unknown.
using Cell = std::variant<std::monostate, std::int64_t, double, std::string>;

template <class T>
Cell cell_if_known(const std::optional<T>& value) {
    return value ? Cell{*value} : Cell{};
}

inline Cell cell_if_known(Cell value) { return value; }

// A row of values, any of which may be optional.
std::vector<Cell> cells_of(const auto&... values) { return {cell_if_known(values)...}; }

// To six decimals.
Cell rounded_cell(Real value);

struct Table {
    std::vector<std::string> columns;
    std::vector<std::vector<Cell>> rows;
};

// One row, with columns named as in JSON: "energy.joules".
Table job_table(const Job& job);
Table series_table(const std::vector<NodeSeries>& series);
// A row for each node, or one for all, over a period of that length.
Table ledger_table(const std::vector<NodeLedger>& ledgers, Duration period);
Table ledger_total_table(const std::vector<NodeLedger>& ledgers, Duration period);
// A row for each slice of each trace.
Table timeline_table(const Timeline& timeline);
Table findings_table(const Findings& findings);
Findings findings_in(const Table& table);

// Empty if the table has no such column, or the cell is not text.
std::string text_in(const Table& table, const std::vector<Cell>& row, std::string_view column);
// Those of the columns that it has, in that order.
Table only_columns(const Table& table, const std::vector<std::string>& columns);

// Text cells cannot become formulas in a spreadsheet, or steer a terminal.
std::string render_csv(const Table& table);
std::string render_columns(const Table& table);

}  // namespace sjoule
