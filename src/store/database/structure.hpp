#pragma once

#include "store/database/sqlite.hpp"

namespace sjoule {

// Reads every page, and compares each index with its table and the tables with a new store's. It returns the first
// fault. An older store must be writable, because it is migrated for the comparison and then rolled back.
std::optional<std::string> structural_fault(sql::Database& database);

}  // namespace sjoule
