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
#include <vector>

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

template <class T>
concept Enumeration = std::is_enum_v<T>;

struct Blob {
    std::string_view bytes;
};

// A column of a result, given by its position or by its name.
struct Column {
    Column(int number) : position{number} {}
    Column(const char* text) : name{text} {}

    int position = 0;
    const char* name = nullptr;
};

// One run of a prepared statement.
class Rows {
public:
    explicit Rows(sqlite3_stmt* statement);

    bool next();
    [[nodiscard]] std::int64_t integer(Column column) const;
    [[nodiscard]] double real(Column column) const;
    [[nodiscard]] WallTime time(Column column) const { return WallTime{WallTime::duration{integer(column)}}; }
    // Valid until the next row.
    [[nodiscard]] std::string_view view(Column column) const;
    [[nodiscard]] std::string text(Column column) const { return std::string{view(column)}; }

    // T is a number, an enumeration, a duration or a time.
    template <class T>
    [[nodiscard]] T get(Column column) const {
        if constexpr (std::is_same_v<T, WallTime>) {
            return time(column);
        } else if constexpr (std::is_same_v<T, double>) {
            return real(column);
        } else {
            return static_cast<T>(integer(column));
        }
    }

    template <class T>
    [[nodiscard]] std::optional<T> maybe(Column column) const {
        return is_null(column) ? std::nullopt : std::optional{get<T>(column)};
    }

    // A function that sets a variable from the named column. An optional text is unknown if it is empty.
    [[nodiscard]] auto reader() const {
        return [this]<class T>(const char* column, T& into) {
            if constexpr (std::is_same_v<T, std::string>) {
                into = view(column);
            } else if constexpr (std::is_same_v<T, std::optional<std::string>>) {
                into = view(column).empty() ? T{} : T{view(column)};
            } else if constexpr (requires { into.has_value(); }) {
                into = maybe<typename T::value_type>(column);
            } else {
                into = get<T>(column);
            }
        };
    }

    void bind(int index, std::int64_t value);
    void bind(int index, std::string_view value);
    void bind(int index, Blob value);
    void bind(int index, Enumeration auto value) { bind(index, static_cast<std::int64_t>(value)); }
    void bind(int index, std::same_as<double> auto value) { bind_real(index, value); }
    void bind(int index, WallTime value) { bind(index, value.time_since_epoch().count()); }
    void bind(int index, std::chrono::seconds value) { bind(index, value.count()); }

    template <class T>
    void bind(int index, const std::optional<T>& value) {
        if (value) bind(index, *value);
    }

private:
    void bind_real(int index, double value);
    [[nodiscard]] bool is_null(Column column) const;
    [[nodiscard]] int position_of(Column column) const;

    std::unique_ptr<sqlite3_stmt, void (*)(sqlite3_stmt*)> statement_;
    mutable int last_named_ = 0;
};

// The value of one column in a new row. It only refers to the value, so it must be made in the call of `insert`.
struct Field {
    template <class T>
    Field(const char* name, const T& content)
        : column{name},
          value{&content},
          bind{[](Rows& rows, int index, const void* address) { rows.bind(index, *static_cast<const T*>(address)); }} {}

    const char* column;
    const void* value;
    void (*bind)(Rows&, int, const void*);
};

// The columns of a new row. It can be called to add one, and so can visit the same list of members as Rows::reader().
struct Fields : std::vector<Field> {
    using vector::vector;

    void operator()(const char* column, const auto& value) { emplace_back(column, value); }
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

    // Runs `command`, such as "INSERT INTO facts", for one row. All three texts must be constants, as for `query`.
    void insert(const char* command, const Fields& fields, const char* on_conflict = "");

    // The first column of the first row.
    template <class... Values>
    std::optional<std::int64_t> integer(const char* statement, const Values&... values) {
        Rows rows = query(statement, values...);
        return rows.next() ? rows.maybe<std::int64_t>(0) : std::nullopt;
    }

    // The first column of every row, as a set or a vector of numbers.
    template <class Container>
    Container column(const char* statement, const auto&... values) {
        Container all;
        for (Rows rows = query(statement, values...); rows.next();)
            all.insert(all.end(), rows.get<typename Container::value_type>(0));
        return all;
    }

    // All of it, as of one moment.
    void copy_from(Database& source);
    void roll_back_if_open() noexcept;
    // Any statement fails soon after the flag is set. The flag must outlive this.
    void abandon_when(std::atomic<bool>& flag);
    void never_abandon();
    // It gives false if a reader still needs the log after a second.
    bool empty_log();

private:
    sqlite3_stmt* prepared(const char* statement);

    std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
    std::map<const char*, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> statements_;
    std::map<std::vector<const char*>, std::string> inserts_;  // Each statement, by the constants that it is made of.
};

}  // namespace sjoule::sql
