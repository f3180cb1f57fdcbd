#include "store/store.hpp"

#include "store/schema.hpp"

namespace sjoule {

Store::Store(std::shared_ptr<sql::Database> database, std::string path)
    : database_{std::move(database)}, path_{std::move(path)} {}

Result<Store> Store::open_to_write(const std::string& path, const std::string& cluster) {
    try {
        auto database = std::make_shared<sql::Database>(path, true);
        prepare_schema(*database, cluster);
        return Store{std::move(database), path};
    } catch (const sql::Failure& failure) {
        return fail("cannot open the store " + path + ": " + failure.what());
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
        return fail("the store " + path_ + " failed: " + failure.what());
    }
}

Result<> Store::write(const std::function<void(StoreWriter&)>& work) {
    StoreWriter writer{*database_};
    return transact("BEGIN IMMEDIATE", [&] { work(writer); });
}

Result<> Store::read(const std::function<void(const StoreReader&)>& work) {
    const StoreReader reader{*database_};
    return transact("BEGIN", [&] { work(reader); });
}

}  // namespace sjoule
