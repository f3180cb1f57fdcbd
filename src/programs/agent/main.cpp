#include <malloc.h>
#include <unistd.h>

#include <csignal>

#include "core/system/file.hpp"
#include "core/system/guarded_main.hpp"
#include "measure/agent/agent.hpp"
#include "measure/node/slurm_files.hpp"
#include "saving/controls/node_controls.hpp"
#include "settings/daemon_flags.hpp"

namespace sjoule {
namespace {

constexpr int smallest_mapped_block_bytes = 64 * 1024;

Result<> serve(const Settings& settings) {
    if (geteuid() != 0) return fail("it must run as root, to read the meters and to speak for its node");
    if (auto made = make_folders(settings.agent.run_dir, 0755); !made) return made;
    const auto lock = lock_file(settings.agent.run_dir + "/sjouled.lock");
    if (!lock) return fail(lock.error());
    if (settings.hub.address.host.empty()) log_line("hub.host is not set, so jobs are kept only here, for an hour");
    std::signal(SIGPIPE, SIG_IGN);
    raise_open_file_limit();
    // Left to itself glibc raises this, and the buffers of each batch and checkpoint then leave holes in the heap.
    mallopt(M_MMAP_THRESHOLD, smallest_mapped_block_bytes);
    // An agent that was killed may have left devices lowered, and discovery would take those limits for their own.
    restore_all_settings(local_control_paths(settings));

    for (bool again = true; again;) {
        EventLoop loop{1};
        const Settings named = with_slurms_node_name(settings);
        Hardware hardware = find_node_hardware(named);
        log_hardware(hardware);
        Agent agent{loop, named, std::move(hardware)};
        if (auto started = agent.start(); !started) return started;
        loop.on_termination([&] {
            again = false;
            agent.deliver_last_batch([&] {
                agent.flush();
                loop.stop();
            });
        });
        loop.run();
        again = again && agent.is_outdated();
    }
    return {};
}

Result<> restore_settings(const std::string& run_dir, std::optional<RawJobId> job, bool steps_may_run) {
    Settings settings;
    settings.agent.run_dir = run_dir;
    NodeControls controls{local_control_paths(settings)};
    return job ? controls.restore(*job, steps_may_run) : controls.restore_all();
}

}  // namespace
}  // namespace sjoule

int main(int argc, char** argv) {
    return sjoule::guarded_main([&] {
        return sjoule::run_daemon(argc, argv, "sjouled", "Measures the Slurm jobs on this node. Run it as root.",
                                  sjoule::serve, nullptr, {}, sjoule::restore_settings);
    });
}
