#pragma once

#include "store/database/sqlite.hpp"

namespace sjoule {

// Returns the schema's version, which is 0 for a new store. It throws if the file belongs to another program or
// cluster, or has a version that cannot be migrated.
std::size_t check_schema(sql::Database& database, const std::string& cluster);

constexpr std::size_t latest_schema = 3;

// Brings the tables from the version that `check_schema` returned to the latest.
void migrate(sql::Database& database, std::size_t from);

// Makes the tables of a new store, or brings an older one's up to date. It changes nothing unless the check passes.
void prepare_schema(sql::Database& database, const std::string& cluster);

// Reads every page, and compares each index with its table and the tables with a new store's. It returns the first
// fault. An older store must be writable, because it is migrated for the comparison and then rolled back.
std::optional<std::string> structural_fault(sql::Database& database);

}  // namespace sjoule
