#include <fmt/core.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <set>

#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "core/system/identity.hpp"
#include "measure/counters/likwid.hpp"

namespace sjoule {
namespace {

std::string topology_of(int cpu, std::string_view file) {
    return read_line(fmt::format("/sys/devices/system/cpu/cpu{}/topology/{}", cpu, file));
}

std::string core_of(int cpu) { return topology_of(cpu, "thread_siblings_list"); }

std::set<std::string> cores_of(const std::vector<int>& cpus) {
    std::set<std::string> cores;
    for (const int cpu : cpus) cores.insert(core_of(cpu));
    return cores;
}

std::vector<int> allowed_cpus(bool whole_cpuset) {
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    for (std::size_t cpu = 0; cpu < CPU_SETSIZE; ++cpu) CPU_SET(cpu, &allowed);
    // The helper has the binding of one task, and the kernel cuts this down to the step's cpuset.
    if (whole_cpuset) sched_setaffinity(0, sizeof allowed, &allowed);
    std::vector<int> cpus;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return cpus;
    for (std::size_t cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
        if (CPU_ISSET(cpu, &allowed)) cpus.push_back(static_cast<int>(cpu));
    }
    return cpus;
}

// An abstract socket's name needs no folder that all users can write, and is freed when its holder dies.
Descriptor lock(const std::string& name) {
    sockaddr_un address{AF_UNIX, {}};
    name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
    Descriptor socket{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    if (!socket || bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return {};
    return socket;
}

bool are_whole_sockets(const std::vector<int>& cpus) {
    const std::set<std::string> cores = cores_of(cpus);
    std::set<std::string> sockets;
    for (const int cpu : cpus) sockets.insert(topology_of(cpu, "core_siblings_list"));
    return std::ranges::all_of(sockets, [&](const std::string& list) {
        const auto members = parse_index_list(list);
        return members && !members->empty() &&
               std::ranges::all_of(*members, [&](int cpu) { return cores.contains(core_of(cpu)); });
    });
}

}  // namespace

Result<CpuClaim> claim_cpus(const HelperOptions& options) {
    const std::vector<int> allowed = allowed_cpus(!options.job.empty());
    if (allowed.empty() || (options.cores > 0 && std::ssize(cores_of(allowed)) > options.cores))
        return fail("Slurm does not confine the job to its own cores. Ask for whole nodes with --exclusive");
    CpuClaim claim;
    const std::string host = short_hostname();
    Descriptor outermost = lock(fmt::format("sjoule-likwid/all/{}/{}", options.job, host));
    const bool is_inside_another = !outermost;
    if (options.spans_job) claim.locks.push_back(std::move(outermost));
    outermost = {};
    for (const int cpu : allowed) {
        if (!options.job.empty()) {
            Descriptor for_job = lock(fmt::format("sjoule-likwid/{}/{}/{}", cpu, options.job, host));
            claim.lacks_a_siblings_cpus = claim.lacks_a_siblings_cpus || (!for_job && !is_inside_another);
            if (!for_job) continue;
            claim.locks.push_back(std::move(for_job));
        }
        if (!claim.locks.emplace_back(lock(fmt::format("sjoule-likwid/{}/{}", cpu, host))))
            return fail(fmt::format("another job is being measured on CPU {}", cpu));
        claim.cpus.push_back(cpu);
    }
    claim.has_whole_sockets = are_whole_sockets(claim.cpus);
    return claim;
}

}  // namespace sjoule
