#pragma once

#include <vector>

#include "core/model/file_use.hpp"

namespace sjoule {

// The node's running totals, for each Lustre file system, NFS server and InfiniBand port. They fall when one is reset.
std::vector<Traffic> read_traffic(const std::string& sysroot);

}  // namespace sjoule
