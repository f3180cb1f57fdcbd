#pragma once

#include <cstdint>
#include <set>

#include "core/model/result.hpp"

namespace sjoule {

struct CpuPackage {
    std::int64_t id = 0;  // The kernel's physical_package_id.
    std::set<int> online_cpus;
};

// Sockets are numbered as read_topology numbers them: in the order of the packages that have an online CPU.
Result<CpuPackage> package_of_socket(const std::string& sysroot, std::size_t socket);

}  // namespace sjoule
