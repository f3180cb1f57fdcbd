#include "store/database/store.hpp"

#include "core/model/timestamp.hpp"
#include "core/system/log.hpp"
#include "output/terminal/progress.hpp"
#include "store/database/schema.hpp"
#include "store/database/sqlite.hpp"

namespace sjoule {
namespace {

std::string explain_failure(const std::exception& failure) {
    const bool is_corruption = dynamic_cast<const sql::Corruption*>(&failure) != nullptr;
    return std::string{failure.what()} +
           (is_corruption ? ". Check its disk, and restore a backup: sjoule-hub restore FILE" : "");
}

}  // namespace

Store::Store(std::shared_ptr<sql::Database> database, std::string path)
    : database_{std::move(database)}, path_{std::move(path)} {}

Result<Store> Store::open_to_write(const std::string& path, const std::string& cluster) {
    try {
        auto database = std::make_shared<sql::Database>(path, true);
        std::optional<Progress> progress;
        if (const std::size_t version = check_schema(*database, cluster); version != 0 && version < latest_schema) {
            // A service has no terminal, so its log must say why it does not answer yet.
            log_line("migrating the store from version " + std::to_string(version) + ". A large one can take minutes.");
            progress.emplace("migrating the store");
        }
        prepare_schema(*database, cluster);
        return Store{std::move(database), path};
    } catch (const sql::Failure& failure) {
        return fail("cannot open the store " + path + ": " + explain_failure(failure));
    }
}

Result<Store> Store::open_to_read(const std::string& path) {
    try {
        return Store{std::make_shared<sql::Database>(path, false), path};
    } catch (const sql::Failure& failure) {
        return fail("cannot open the store " + path + ": " + failure.what());
    }
}

Result<> Store::transact(const char* begin, const std::function<void()>& work) {
    try {
        database_->run(begin);
        work();
        database_->run("COMMIT");
        return {};
    } catch (const std::exception& failure) {
        database_->roll_back_if_open();
        return fail("the store " + path_ + " failed: " + explain_failure(failure));
    }
}

Result<> Store::write(const std::function<void(StoreWriter&)>& work) {
    StoreWriter writer{*database_};
    auto result = transact("BEGIN IMMEDIATE", [&] { work(writer); });
    if (writer.new_damage().empty()) return result;
    // Apart from the work, so that neither can fail the other.
    const auto kept = transact("BEGIN IMMEDIATE", [&] { StoreWriter{*database_}.set_aside(writer.new_damage()); });
    if (!kept) log_line("cannot set aside " + list_damage(writer.new_damage()) + ": " + kept.error().message);
    return result;
}

Result<> Store::read(const std::function<void(const StoreReader&)>& work) {
    const StoreReader reader{*database_};
    auto result = transact("BEGIN", [&] { work(reader); });
    found_.insert(reader.new_damage().begin(), reader.new_damage().end());
    return result;
}

// In no transaction of ours, since SQLite refuses to commit one that has met corruption.
Result<Text> Store::check_structure() {
    try {
        return structural_fault(*database_);
    } catch (const sql::Failure& failure) {
        return fail("the store " + path_ + " failed: " + failure.what());
    }
}

// secure_delete would not do. It was not always on, and it misses the copies that rows leave as they move between
// pages.
Result<> Store::rewrite_file(std::atomic<bool>& abandon) {
    Result<> result;
    database_->abandon_when(abandon);
    try {
        database_->run_script("VACUUM");
    } catch (const sql::Failure& failure) {
        result = fail("cannot rewrite the store " + path_ + ": " + explain_failure(failure));
    }
    database_->never_abandon();
    return result;
}

Result<bool> Store::empty_log() {
    try {
        return database_->empty_log();
    } catch (const sql::Failure& failure) {
        return fail("the store " + path_ + " failed: " + explain_failure(failure));
    }
}

void Store::abandon_when(std::atomic<bool>& flag) { database_->abandon_when(flag); }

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
