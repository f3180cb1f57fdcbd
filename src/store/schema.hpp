#pragma once

#include "store/sqlite.hpp"

namespace sjoule {

// Makes the tables of a new store, or brings an older one's up to date. It throws, and changes
// nothing, if the file is another program's, a later release's or another cluster's.
void prepare_schema(sql::Database& database, const std::string& cluster);

}  // namespace sjoule
