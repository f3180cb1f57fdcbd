#pragma once

#include "store/database/sqlite.hpp"

namespace sjoule {

// Its version, which is 0 for a new store. It throws if the file is another program's, a later release's or another
// cluster's.
std::size_t check_schema(sql::Database& database, const std::string& cluster);

constexpr std::size_t latest_schema = 3;

// Runs the migrations that lie between two versions.
void migrate(sql::Database& database, std::size_t from, std::size_t to);

// Makes the tables of a new store, or brings an older one's up to date. It changes nothing unless the check passes.
void prepare_schema(sql::Database& database, const std::string& cluster);

}  // namespace sjoule
