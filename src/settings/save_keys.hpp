#pragma once

#include "settings/keys.hpp"
#include "settings/settings.hpp"

namespace sjoule {

// The keys of [save]. Its partitions and QOSs have keys only once their names are in `save`.
std::vector<Key> save_keys(SaveSettings& save);

}  // namespace sjoule
