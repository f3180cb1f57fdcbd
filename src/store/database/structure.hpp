#pragma once

#include "store/database/sqlite.hpp"

namespace sjoule {

// Reads every page, and compares each index with its table and the tables with those of its version. Gives the first
// thing that is wrong, if any is.
std::optional<std::string> structural_fault(sql::Database& database);

}  // namespace sjoule
