#include "store/backup.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/schema.hpp"
#include "system/clock.hpp"
#include "system/file.hpp"

namespace sjoule {
namespace {

constexpr std::array side_files{"", "-wal", "-shm", "-journal"};

// A file that is removed unless it has been given its name.
class Draft {
public:
    explicit Draft(const std::string& target) : path_{fmt::format("{}.{}.draft", target, getpid())} {}
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    ~Draft() {
        for (const char* suffix : side_files) unlink((path_ + suffix).c_str());
    }

    [[nodiscard]] const std::string& path() const { return path_; }

    [[nodiscard]] Result<Descriptor> create() const {
        Descriptor file{open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)};
        if (!file) return fail(system_error("cannot write in " + parent_of(path_)));
        return file;
    }

    [[nodiscard]] Result<> become(const std::string& target) const {
        if (fsync(open_to_read(path_).get()) != 0 || std::rename(path_.c_str(), target.c_str()) != 0)
            return fail(system_error("cannot write " + target));
        fsync(open_to_read(parent_of(target)).get());
        return {};
    }

private:
    std::string path_;
};

void check_whole(sql::Database& database) {
    if (check_schema(database, "") == 0) throw sql::Failure{"it is empty"};
    auto verdict = database.query("PRAGMA quick_check(1)");
    if (!verdict.next() || verdict.view(0) != "ok") throw sql::Failure{"it is damaged: " + verdict.text(0)};
}

// The copy is a single file, which can be read where nothing can be written.
Result<> copy_live(const std::string& store, const Draft& draft) {
    try {
        sql::Database from{store, false};
        check_schema(from, "");
        sql::Database to{draft.path(), true};
        to.copy_from(from);
        to.run_script("PRAGMA journal_mode = DELETE");
        check_whole(to);
        return {};
    } catch (const sql::Failure& failure) {
        return fail(fmt::format("cannot copy {} into {}: {}", store, parent_of(draft.path()), failure.what()));
    }
}

Result<> copy_and_check(const Descriptor& backup, const Draft& draft) {
    const auto copied = draft.create().and_then([&](const Descriptor& file) -> Result<> {
        std::string chunk(bytes_per_mib, '\0');
        for (ssize_t count = 0; (count = read(backup.get(), chunk.data(), chunk.size())) != 0;) {
            if (count < 0) return fail(system_error("cannot read the backup"));
            if (!write_all(file.get(), {chunk.data(), static_cast<std::size_t>(count)}))
                return fail(system_error("cannot write in " + parent_of(draft.path())));
        }
        return {};
    });
    try {
        return copied.map([&] {
            sql::Database database{draft.path(), true};
            check_whole(database);
        });
    } catch (const sql::Failure& failure) {
        return fail(std::string{"nothing was restored, as this backup cannot be used: "} + failure.what());
    }
}

// A store that a hub uses, or has used, keeps a log beside it, and says so in its header. A backup does not.
bool is_backup(const std::string& path) {
    try {
        sql::Database database{path, false};
        if (check_schema(database, "") == 0) return true;
        auto mode = database.query("PRAGMA journal_mode");
        return mode.next() && mode.view(0) != "wal";
    } catch (const sql::Failure&) {
        return false;
    }
}

}  // namespace

Result<> back_up_store(const std::string& store, const std::string& copy) {
    if (access(store.c_str(), R_OK) != 0)
        return fail(system_error("cannot read " + store).message +
                    ". Run this as root or hub.user, on the hub's host.");
    struct stat status{};
    if (lstat(copy.c_str(), &status) == 0 && (!S_ISREG(status.st_mode) || !is_backup(copy)))
        return fail(copy + " is there already, and is not an earlier backup. Name a new file.");
    const Draft draft{copy};
    return draft.create().and_then([&](const Descriptor&) { return copy_live(store, draft); }).and_then([&] {
        return draft.become(copy);
    });
}

Result<Descriptor> open_backup(const std::string& path) {
    if (struct stat log{}; stat((path + "-wal").c_str(), &log) == 0 && log.st_size > 0) {
        return fail(
            fmt::format("{0} has a log beside it, and is not whole alone. Merge them with: sqlite3 {0} "
                        "'PRAGMA wal_checkpoint(TRUNCATE)'",
                        path));
    }
    Descriptor file = open_to_read(path);
    if (!file) return fail(system_error("cannot read " + path));
    return file;
}

Result<Text> restore_store(const Descriptor& backup, const std::string& store, const std::string& cluster,
                           const std::function<void(StoreWriter&)>& amend) {
    const Draft draft{store};
    const auto ready = copy_and_check(backup, draft).and_then([&] {
        return Store::open_to_write(draft.path(), cluster).and_then([&](Store restored) {
            return restored.write(amend);
        });
    });
    if (!ready) return fail(ready.error());
    // Closing it moves its log into the file, unless the disk is full.
    if (exists(draft.path() + "-wal"))
        return fail("cannot finish writing in " + parent_of(store) + ". Is its disk full?");

    const std::string aside = fmt::format("{}.replaced-{}", store, wall_now().time_since_epoch().count());
    const bool was_there = exists(store);
    for (const char* suffix : side_files) {
        if (std::rename((store + suffix).c_str(), (aside + suffix).c_str()) != 0 && errno != ENOENT)
            return fail(system_error("cannot move " + store + suffix + " aside"));
    }
    return draft.become(store).map([&] { return was_there ? Text{aside} : Text{}; });
}

}  // namespace sjoule
