#pragma once

#include <functional>

#include "core/model/result.hpp"
#include "core/system/descriptor.hpp"
#include "store/database/store.hpp"

namespace sjoule {

// Copies the store as it is at one moment, while a hub may be writing to it. The copy is checked and on the disk
// before it gets its name, which must be free or an earlier backup's. If it is more damaged than that backup, or
// could not be restored, it is named COPY.damaged and this fails. Gives the damaged records that it has.
Result<Damages> back_up_store(const std::string& store, const std::string& copy);

Result<Descriptor> open_backup(const std::string& path);

struct Restored {
    Text aside;  // The name under which the store that was there is kept, if there was one.
    bool had_checksum = false;
    Damages damage;  // What was damaged already when the backup was made.
};

// With the hub stopped. `amend` is applied to the restored store before it takes its place.
Result<Restored> restore_store(const Descriptor& backup, const std::string& store, const std::string& cluster,
                               const std::function<void(StoreWriter&)>& amend);

// A backup ends with a line that has the SHA-256 of its pages. SQLite takes a database's size from its header, and so
// never reads that line. Pages are multiples of 512 bytes and the line is not: the file's size says whether it must
// have one, and no changed bit can alter that.

Result<> append_checksum(const std::string& path);

// Whether it ends with such a line, right or wrong.
bool ends_with_checksum(const std::string& path);

enum class BackupChecksum : std::uint8_t { absent, right, wrong };

// Leaves only the pages, if it is right.
Result<BackupChecksum> check_and_remove_checksum(const std::string& path);

}  // namespace sjoule
