#include <set>

#include "store/database/schema.hpp"

namespace sjoule {
namespace {

// By name and column, since the text of a definition differs with the release of SQLite that last altered it.
std::set<std::string> layout_of(sql::Database& database) {
    std::set<std::string> layout;
    auto rows = database.query(
        "SELECT m.type || ' ' || m.name || coalesce(', column ' || c.cid || ': ' || c.name || ' ' || c.type, '') "
        "FROM sqlite_master AS m LEFT JOIN pragma_table_info(m.name) AS c WHERE m.type IN ('table', 'index')");
    while (rows.next()) layout.insert(rows.text(0));
    return layout;
}

std::optional<std::string> missing_from_layout(sql::Database& database) {
    const std::size_t version = check_schema(database, "");
    if (version == 0) return std::nullopt;
    database.run("BEGIN");
    try {
        migrate(database, version);
    } catch (const sql::Failure& failure) {
        database.roll_back_if_open();
        return std::string{"it cannot be migrated: "} + failure.what();
    }
    const std::set<std::string> layout = layout_of(database);
    database.run("ROLLBACK");
    sql::Database expected{":memory:", true};
    migrate(expected, 0);
    for (const std::string& part : layout_of(expected)) {
        if (!layout.contains(part)) return "it lacks " + part;
    }
    return std::nullopt;
}

}  // namespace

std::optional<std::string> structural_fault(sql::Database& database) {
    try {
        if (auto verdict = database.query("PRAGMA integrity_check(1)"); verdict.next() && verdict.view(0) != "ok") {
            // A line that names the database may come first.
            const std::string_view lines = verdict.view(0);
            return std::string{lines.substr(lines.rfind('\n') + 1)};
        }
        if (auto missing = missing_from_layout(database)) return missing;
        if (auto orphan = database.query("PRAGMA foreign_key_check"); orphan.next())
            return "a row of " + orphan.text(0) + " belongs to no job";
        return std::nullopt;
    } catch (const sql::Corruption& corruption) {
        return corruption.what();
    }
}

}  // namespace sjoule
