#include "core/model/timestamp.hpp"
#include "store/database/sqlite.hpp"
#include "store/database/store.hpp"

namespace sjoule {

Text StoreReader::fact(const std::string& name) const {
    auto rows = database().query("SELECT value FROM facts WHERE name = ?", name);
    return rows.next() ? Text{rows.text(0)} : std::nullopt;
}

std::optional<WallTime> StoreReader::time_fact(const std::string& name) const {
    return parse_timestamp(fact(name).value_or(""));
}

void StoreWriter::set_fact(const std::string& name, const std::string& value) {
    database().run("INSERT OR REPLACE INTO facts VALUES (?, ?)", name, value);
}

void StoreWriter::set_fact(const std::string& name, WallTime time) { set_fact(name, format_timestamp(time)); }

}  // namespace sjoule
