#pragma once

#include <functional>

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

}  // namespace sjoule
