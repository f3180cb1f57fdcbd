#include "store/database/sqlite.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <cstring>

namespace sjoule::sql {
namespace {

constexpr int busy_timeout_milliseconds = 5000;

[[noreturn]] void throw_failure(int code, const char* message) {
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) throw Corruption{message};
    throw Failure{message};
}

void check(int code, sqlite3* database) {
    if (code != SQLITE_OK && code != SQLITE_ROW && code != SQLITE_DONE) throw_failure(code, sqlite3_errmsg(database));
}

void rewind_statement(sqlite3_stmt* statement) {
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
}

// SQLite takes a null pointer for NULL, whatever the length.
const char* never_null(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

}  // namespace

Rows::Rows(sqlite3_stmt* statement) : statement_{statement, rewind_statement} {}

bool Rows::next() {
    const int code = sqlite3_step(statement_.get());
    check(code, sqlite3_db_handle(statement_.get()));
    return code == SQLITE_ROW;
}

// The search begins at the last name that was found, because callers read the columns mostly in order.
int Rows::position_of(Column column) const {
    if (column.name == nullptr) return column.position;
    const int count = sqlite3_column_count(statement_.get());
    for (int tried = 0; tried < count; ++tried, last_named_ = (last_named_ + 1) % count) {
        const char* name = sqlite3_column_name(statement_.get(), last_named_);
        if (name != nullptr && std::strcmp(name, column.name) == 0) return last_named_;
    }
    throw Failure{std::string{"no such column: "} + column.name};
}

bool Rows::is_null(Column column) const {
    return sqlite3_column_type(statement_.get(), position_of(column)) == SQLITE_NULL;
}

std::int64_t Rows::integer(Column column) const { return sqlite3_column_int64(statement_.get(), position_of(column)); }

double Rows::real(Column column) const { return sqlite3_column_double(statement_.get(), position_of(column)); }

std::string_view Rows::view(Column column) const {
    const int position = position_of(column);
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_.get(), position));
    if (bytes == nullptr) return {};
    return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), position))};
}

void Rows::bind(int index, std::int64_t value) {
    check(sqlite3_bind_int64(statement_.get(), index, value), sqlite3_db_handle(statement_.get()));
}

void Rows::bind(int index, std::string_view value) {
    check(sqlite3_bind_text64(statement_.get(), index, never_null(value), value.size(), SQLITE_TRANSIENT, SQLITE_UTF8),
          sqlite3_db_handle(statement_.get()));
}

void Rows::bind_real(int index, double value) {
    check(sqlite3_bind_double(statement_.get(), index, value), sqlite3_db_handle(statement_.get()));
}

void Rows::bind(int index, Blob value) {
    check(sqlite3_bind_blob64(statement_.get(), index, never_null(value.bytes), value.bytes.size(), SQLITE_TRANSIENT),
          sqlite3_db_handle(statement_.get()));
}

Database::Database(const std::string& path, bool writable) : handle_{nullptr, sqlite3_close_v2} {
    // Otherwise every allocation of every connection takes one lock.
    [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    sqlite3* handle = nullptr;
    const int access = writable ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
    const int code = sqlite3_open_v2(path.c_str(), &handle, access | SQLITE_OPEN_NOMUTEX, nullptr);
    handle_.reset(handle);
    check(code, handle);
    sqlite3_busy_timeout(handle, busy_timeout_milliseconds);
}

void Database::run_script(const std::string& statements) {
    check(sqlite3_exec(handle_.get(), statements.c_str(), nullptr, nullptr, nullptr), handle_.get());
}

void Database::insert(const char* command, const Fields& fields, const char* on_conflict) {
    std::vector<const char*> key(fields.size() + 2, command);
    std::ranges::transform(fields, key.begin() + 1, &Field::column);
    key.back() = on_conflict;
    std::string& statement = inserts_[std::move(key)];
    if (statement.empty()) {
        std::string columns;
        std::string values;
        for (const Field& field : fields) {
            (columns += columns.empty() ? " (" : ", ") += field.column;
            values += values.empty() ? ") VALUES (?" : ", ?";
        }
        statement = command + columns + values + ") " + on_conflict;
    }
    Rows rows{prepared(statement.c_str())};
    int index = 0;
    for (const Field& field : fields) field.bind(rows, ++index, field.value);
    rows.next();
}

void Database::copy_from(Database& source) {
    sqlite3_backup* backup = sqlite3_backup_init(handle_.get(), "main", source.handle_.get(), "main");
    if (backup == nullptr) throw Failure{sqlite3_errmsg(handle_.get())};
    // In one step, since it would begin again after each of the hub's commits.
    const int code = sqlite3_backup_step(backup, -1);
    sqlite3_backup_finish(backup);
    if (code != SQLITE_DONE) throw_failure(code, sqlite3_errstr(code));
}

void Database::roll_back_if_open() noexcept {
    if (sqlite3_get_autocommit(handle_.get()) == 0) sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void Database::abandon_when(std::atomic<bool>& flag) {
    const auto is_set = [](void* address) { return static_cast<std::atomic<bool>*>(address)->load() ? 1 : 0; };
    sqlite3_progress_handler(handle_.get(), 1000, is_set, &flag);
}

void Database::never_abandon() { sqlite3_progress_handler(handle_.get(), 0, nullptr, nullptr); }

bool Database::empty_log() {
    sqlite3_busy_timeout(handle_.get(), 1000);
    const int code = sqlite3_wal_checkpoint_v2(handle_.get(), "main", SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
    sqlite3_busy_timeout(handle_.get(), busy_timeout_milliseconds);
    if (code != SQLITE_BUSY) check(code, handle_.get());
    return code == SQLITE_OK;
}

sqlite3_stmt* Database::prepared(const char* statement) {
    auto found = statements_.find(statement);
    if (found == statements_.end()) {
        sqlite3_stmt* compiled = nullptr;
        check(sqlite3_prepare_v2(handle_.get(), statement, -1, &compiled, nullptr), handle_.get());
        found = statements_.try_emplace(statement, compiled, sqlite3_finalize).first;
    }
    return found->second.get();
}

}  // namespace sjoule::sql
