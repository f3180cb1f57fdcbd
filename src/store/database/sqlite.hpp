#pragma once

#include <atomic>
#include <concepts>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include "core/model/units.hpp"

struct sqlite3;
struct sqlite3_stmt;

// Any statement can fail when the disk does, so these throw, and Store turns that into a Result.
namespace sjoule::sql {

class Failure : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// SQLite cannot make sense of the file.
class Corruption : public Failure {
public:
    using Failure::Failure;
};

struct Blob {
    std::string_view bytes;
};

// One run of a prepared statement.
class Rows {
public:
    explicit Rows(sqlite3_stmt* statement);

    bool next();
    [[nodiscard]] std::int64_t integer(int column) const;
    [[nodiscard]] double real(int column) const;
    [[nodiscard]] WallTime time(int column) const { return WallTime{WallTime::duration{integer(column)}}; }
    // Valid until the next row.
    [[nodiscard]] std::string_view view(int column) const;
    [[nodiscard]] std::string text(int column) const { return std::string{view(column)}; }

    // T is a number, a duration or a time.
    template <class T>
    [[nodiscard]] std::optional<T> maybe(int column) const {
        if (is_null(column)) return std::nullopt;
        if constexpr (std::is_same_v<T, WallTime>) {
            return time(column);
        } else if constexpr (std::is_same_v<T, double>) {
            return real(column);
        } else {
            return static_cast<T>(integer(column));
        }
    }

    void bind(int index, std::int64_t value);
    void bind(int index, std::string_view value);
    void bind(int index, Blob value);
    void bind(int index, std::same_as<double> auto value) { bind_real(index, value); }
    void bind(int index, WallTime value) { bind(index, value.time_since_epoch().count()); }
    void bind(int index, std::chrono::seconds value) { bind(index, value.count()); }

    template <class T>
    void bind(int index, const std::optional<T>& value) {
        if (value) bind(index, *value);
    }

private:
    void bind_real(int index, double value);
    [[nodiscard]] bool is_null(int column) const;

    std::unique_ptr<sqlite3_stmt, void (*)(sqlite3_stmt*)> statement_;
};

class Database {
public:
    Database(const std::string& path, bool writable);

    void run_script(const std::string& statements);

    // `statement` must be a constant, so that no value can become SQL. It is prepared once.
    template <class... Values>
    Rows query(const char* statement, const Values&... values) {
        Rows rows{prepared(statement)};
        [[maybe_unused]] int index = 0;
        (rows.bind(++index, values), ...);
        return rows;
    }

    template <class... Values>
    void run(const char* statement, const Values&... values) {
        query(statement, values...).next();
    }

    // The first column of the first row.
    template <class... Values>
    std::optional<std::int64_t> integer(const char* statement, const Values&... values) {
        Rows rows = query(statement, values...);
        return rows.next() ? rows.maybe<std::int64_t>(0) : std::nullopt;
    }

    // All of it, as of one moment.
    void copy_from(Database& source);
    void roll_back_if_open() noexcept;
    // Any statement fails soon after the flag is set. The flag must outlive this.
    void abandon_when(std::atomic<bool>& flag);

private:
    sqlite3_stmt* prepared(const char* statement);

    std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
    std::map<const char*, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> statements_;
};

}  // namespace sjoule::sql
