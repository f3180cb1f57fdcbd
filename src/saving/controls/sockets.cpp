#include "saving/controls/sockets.hpp"

#include <fmt/core.h>

#include <map>

#include "core/model/text.hpp"
#include "core/system/file.hpp"

namespace sjoule {

Result<CpuPackage> package_of_socket(const std::string& sysroot, std::size_t socket) {
    const std::string folder = sysroot + "/sys/devices/system/cpu";
    std::map<std::int64_t, std::set<int>> packages;
    for (const int cpu : parse_index_list(read_line(folder + "/online")).value_or(std::vector<int>{})) {
        const auto id = read_integer(fmt::format("{}/cpu{}/topology/physical_package_id", folder, cpu));
        if (!id) return fail(id.error());
        packages[*id].insert(cpu);
    }
    if (socket >= packages.size()) return fail(fmt::format("{} has no online CPU of socket {}", folder, socket));
    const auto package = std::next(packages.begin(), static_cast<std::ptrdiff_t>(socket));
    return CpuPackage{package->first, package->second};
}

}  // namespace sjoule
