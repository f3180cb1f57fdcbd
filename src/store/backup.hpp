#pragma once

#include <functional>

#include "store/store.hpp"
#include "system/descriptor.hpp"

namespace sjoule {

// Copies the store as it is at one moment, while a hub may be writing to it. The copy is checked and on the disk
// before it gets its name, which must be free or an earlier backup's.
Result<> back_up_store(const std::string& store, const std::string& copy);

Result<Descriptor> open_backup(const std::string& path);

// With the hub stopped. `amend` is applied to the restored store before it takes its place. Gives the name under which
// the store that was there is kept, if there was one.
Result<Text> restore_store(const Descriptor& backup, const std::string& store, const std::string& cluster,
                           const std::function<void(StoreWriter&)>& amend);

}  // namespace sjoule
