#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "agent/agent.hpp"
#include "sensors/cgroup.hpp"
#include "sensors/discover.hpp"
#include "settings/daemon_flags.hpp"
#include "system/file.hpp"
#include "system/guarded_main.hpp"

namespace sjoule {
namespace {

Hardware find_node_hardware(const Settings& settings) {
    Surroundings surroundings = local_surroundings(settings.power);
    const auto mounts = parse_cgroup_mounts(read_file("/proc/self/mountinfo").value_or(""));
    Hardware hardware = find_hardware(surroundings, root_cgroup_cpu_time(mounts, machine_cpu_time("/proc/stat")));
    if (settings.agent.cores > 0) hardware.topology = with_core_count(hardware.topology, settings.agent.cores);
    for (const auto& meter : hardware.found.meters) {
        const MeterInfo& info = meter->info();
        log_line(fmt::format("reading {} ({}), taken to idle at {:.1f} W", info.name, info.source, info.idle_watts));
    }
    for (const auto& note : hardware.found.notes) log_line(note);
    if (!hardware.found.gpu_fault.empty()) log_line(hardware.found.gpu_fault);
    return hardware;
}

Result<> serve(const Settings& settings) {
    if (geteuid() != 0) return fail("it must run as root, to read the meters and to speak for its node");
    if (auto made = make_folders(settings.agent.run_dir, 0755); !made) return made;
    const auto lock = lock_file(settings.agent.run_dir + "/sjouled.lock");
    if (!lock) return fail(lock.error());
    if (settings.hub.address.host.empty()) log_line("hub.host is not set, so jobs are kept only here, for an hour");
    std::signal(SIGPIPE, SIG_IGN);
    raise_open_file_limit();

    EventLoop loop{1};
    Agent agent{loop, settings, find_node_hardware(settings)};
    if (auto started = agent.start(); !started) return started;
    loop.on_termination([&] {
        agent.flush();
        loop.stop();
    });
    loop.run();
    return {};
}

}  // namespace
}  // namespace sjoule

int main(int argc, char** argv) {
    return sjoule::guarded_main([&] {
        return sjoule::run_daemon(argc, argv, "sjouled", "Measures the Slurm jobs on this node. Run it as root.",
                                  sjoule::serve);
    });
}
