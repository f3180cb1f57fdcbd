#include "store/database/backup.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "core/system/clock.hpp"
#include "core/system/file.hpp"
#include "output/terminal/progress.hpp"
#include "store/database/schema.hpp"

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
        const Progress progress{"waiting for the disk"};
        if (fsync(open_to_read(path_).get()) != 0 || std::rename(path_.c_str(), target.c_str()) != 0)
            return fail(system_error("cannot write " + target));
        fsync(open_to_read(parent_of(target)).get());
        return {};
    }

private:
    std::string path_;
};

Real bytes_in(const std::string& path) {
    struct stat status{};
    return stat(path.c_str(), &status) == 0 ? Real{status.st_size} : std::nullopt;
}

// A copy is as far as its file has grown.
Progress progress_of_copy(std::string work, const Draft& draft, Real total_bytes) {
    return {std::move(work), [&draft, total_bytes] {
                return total_bytes > 0 ? Real{bytes_in(draft.path()).value_or(0) / *total_bytes} : std::nullopt;
            }};
}

struct Examined {
    Text fault;  // In its structure. If there is one, the records were not read.
    Damages records;
};

// Summaries do not count, since they are made again.
Damages lasting_damage(sql::Database& database) {
    constexpr int records_at_once = 10'000;
    const StoreReader reader{database};
    Progress progress{"checking the records", 0, "records"};
    std::int64_t checked = 0;
    for (const RecordKind kind : record_kinds) {
        std::optional from = std::numeric_limits<std::int64_t>::min();
        while (from && kind != RecordKind::summary) {
            from = reader.check_records(kind, *from, records_at_once);
            if (from) progress.set_done(checked += records_at_once);
        }
    }
    Damages all = reader.damage_set_aside();
    all.insert(reader.new_damage().begin(), reader.new_damage().end());
    std::erase_if(all, std::mem_fn(&Damage::is_replaced));
    return all;
}

// The file stays as it is. An older one is migrated only to be read, since its backup must suit the older hub.
Examined examine_copy(sql::Database& database) {
    if (Text fault = with_progress("checking the structure", [&] { return structural_fault(database); }))
        return {std::move(fault), {}};
    const std::size_t version = check_schema(database, "");
    if (version == 0) throw sql::Failure{"it is empty"};
    database.run("BEGIN");
    with_progress("checking the records", [&] { migrate(database, version); });
    Examined examined{std::nullopt, lasting_damage(database)};
    database.run("ROLLBACK");
    return examined;
}

// The copy is a single file, which can be read where nothing can be written.
Result<Examined> copy_live(const std::string& store, const Draft& draft) {
    bool is_copied = false;
    try {
        sql::Database from{store, false};
        sql::Database to{draft.path(), true};
        {
            const Progress progress = progress_of_copy("copying the store", draft, bytes_in(store));
            to.copy_from(from);
        }
        is_copied = true;
        to.run_script("PRAGMA journal_mode = DELETE");
        return examine_copy(to);
    } catch (const sql::Corruption& corruption) {
        if (is_copied) return Examined{corruption.what(), {}};
        return fail(
            fmt::format("the store is too damaged to back up: {0}. To save what is there, stop the hub and "
                        "copy {1} and {1}-wal with cp. Then restore a backup.",
                        corruption.what(), store));
    } catch (const sql::Failure& failure) {
        return fail(fmt::format("cannot copy {} into {}: {}", store, parent_of(draft.path()), failure.what()));
    }
}

// Those that the earlier backup may have whole.
Damages damaged_since(const std::string& earlier, Damages now) {
    if (now.empty() || !exists(earlier)) return {};
    try {
        sql::Database database{earlier, false};
        if (check_schema(database, "") != latest_schema) return now;
        for (const Damage& old : lasting_damage(database)) {
            std::erase_if(now, [&](const Damage& each) {
                return std::tie(each.job, each.kind, each.row, each.item, each.node) ==
                       std::tie(old.job, old.kind, old.row, old.item, old.node);
            });
        }
        return now;
    } catch (const sql::Failure&) {
        return now;
    }
}

// It always gives an error.
Error save_as_damaged(const Draft& draft, const std::string& copy, const std::string& cause,
                      const std::string& remedy) {
    const std::string other = copy + ".damaged";
    const auto saved = is_absent(other) || ends_with_checksum(other)
                           ? draft.become(other)
                           : fail(other + " is there already, and is not an earlier copy");
    return {fmt::format("the store is damaged: {}. {} was not written. {} {}", cause, copy,
                        saved ? "What is there was saved as " + other + "." : saved.error().message + ".", remedy)};
}

Result<> copy_into(const Descriptor& backup, const Draft& draft) {
    return draft.create().and_then([&](const Descriptor& file) -> Result<> {
        struct stat status{};
        fstat(backup.get(), &status);
        const Progress progress = progress_of_copy("copying the backup", draft, Real{status.st_size});
        std::string chunk(bytes_per_mib, '\0');
        for (ssize_t count = 0; (count = read(backup.get(), chunk.data(), chunk.size())) != 0;) {
            if (count < 0) return fail(system_error("cannot read the backup"));
            if (!write_all(file.get(), {chunk.data(), static_cast<std::size_t>(count)}))
                return fail(system_error("cannot write in " + parent_of(draft.path())));
        }
        return {};
    });
}

Result<Restored> check_backup(const Draft& draft, BackupChecksum checksum) {
    const auto refuse = [](const std::string& cause) {
        return fail("nothing was restored, as this backup is damaged: " + cause +
                    ". Restore another copy of it, or an earlier backup.");
    };
    if (checksum == BackupChecksum::wrong)
        return refuse("it does not match its checksum, so it was changed or cut short after it was made");
    try {
        sql::Database database{draft.path(), true};
        Examined examined = examine_copy(database);
        if (examined.fault) return refuse(*examined.fault);
        // Without a checksum, damage that the hub never knew of may have come after the backup was made.
        if (checksum == BackupChecksum::absent &&
            !std::ranges::all_of(examined.records, [](const Damage& each) { return each.set_aside.has_value(); }))
            return refuse("it has bad records of " + list_damage(examined.records));
        return Restored{std::nullopt, checksum == BackupChecksum::right, std::move(examined.records)};
    } catch (const sql::Corruption& corruption) {
        return refuse(corruption.what());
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

Result<Damages> back_up_store(const std::string& store, const std::string& copy) {
    if (access(store.c_str(), R_OK) != 0)
        return fail(system_error("cannot read " + store).message +
                    ". Run this as root or hub.user, on the hub's host.");
    struct stat status{};
    if (lstat(copy.c_str(), &status) == 0 && (!S_ISREG(status.st_mode) || !is_backup(copy)))
        return fail(copy + " is there already, and is not an earlier backup. Name a new file.");
    const Draft draft{copy};
    auto examined = draft.create().and_then([&](const Descriptor&) { return copy_live(store, draft); });
    if (!examined) return fail(examined.error());
    if (const auto sealed = append_checksum(draft.path()); !sealed) return fail(sealed.error());
    if (examined->fault)
        return fail(save_as_damaged(draft, copy, *examined->fault, "Check the store's disk, and restore a backup."));
    if (const Damages worse = damaged_since(copy, examined->records); !worse.empty()) {
        return fail(save_as_damaged(draft, copy, "it has bad records of " + list_damage(worse),
                                    "Check the store's disk. Then restore the earlier backup, or give it another name "
                                    "and go on without those records."));
    }
    return draft.become(copy).map([&] { return std::move(examined->records); });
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

Result<Restored> restore_store(const Descriptor& backup, const std::string& store, const std::string& cluster,
                               const std::function<void(StoreWriter&)>& amend) {
    const Draft draft{store};
    auto restored = copy_into(backup, draft)
                        .and_then([&] { return check_and_remove_checksum(draft.path()); })
                        .and_then([&](BackupChecksum checksum) { return check_backup(draft, checksum); });
    if (!restored) return restored;
    const auto ready = Store::open_to_write(draft.path(), cluster).and_then([&](Store opened) {
        return opened.write([&](StoreWriter& writer) {
            writer.set_aside(restored->damage);
            const Progress progress{"marking the summaries to be made again"};
            writer.outdate_all_jobs();
            amend(writer);
        });
    });
    if (!ready) return fail(ready.error());
    // Closing it moves its log into the file, unless the disk is full.
    if (exists(draft.path() + "-wal"))
        return fail("cannot finish writing in " + parent_of(store) + ". Is its disk full?");

    const std::string aside = fmt::format("{}.replaced-{}", store, wall_now().time_since_epoch().count());
    if (exists(store)) restored->aside = aside;
    for (const char* suffix : side_files) {
        if (std::rename((store + suffix).c_str(), (aside + suffix).c_str()) != 0 && errno != ENOENT)
            return fail(system_error("cannot move " + store + suffix + " aside"));
    }
    return draft.become(store).map([&] { return std::move(*restored); });
}

}  // namespace sjoule
