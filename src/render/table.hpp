#pragma once

#include <string>
#include <variant>
#include <vector>

#include "model/job.hpp"

namespace sjoule {

// monostate is unknown.
using Cell = std::variant<std::monostate, std::int64_t, double, std::string>;

struct Table {
    std::vector<std::string> columns;
    std::vector<std::vector<Cell>> rows;
};

// One row, with columns named as in JSON: "energy.joules".
Table job_table(const Job& job);
Table series_table(const std::vector<NodeSeries>& series);
Table ledger_table(const std::vector<NodeLedger>& ledgers);

// Text cells cannot become formulas in a spreadsheet, or steer a terminal.
std::string render_csv(const Table& table);
std::string render_columns(const Table& table);

}  // namespace sjoule
