// Gives an agent a Redfish BMC and many jobs, in the virtual machine, where Slurm would take minutes to start them.
// Usage: loaded-node SETTINGS_FILE JOBS
// It goes through these steps, and waits for a line on standard input after each:
//   it writes the BMC's settings to that file, and prints "listening";
//   it starts the jobs, announces them as the plugin does, and prints "started";
//   it prints how many requests the BMC has had since.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/file.hpp"
#include "core/system/guarded_main.hpp"
#include "core/system/local_socket.hpp"
#include "link/hooks/hook_codec.hpp"
#include "support/redfish_server.hpp"

namespace sjoule {
namespace {

constexpr RawJobId first_job = 1000;

Result<> write_to(const std::string& path, const std::string& text) {
    const Descriptor file{open(path.c_str(), O_WRONLY | O_CLOEXEC)};
    return write_all(file.get(), text) ? Result<>{} : fail(system_error("cannot write to " + path));
}

// In cgroups like Slurm's. The batch step's task reads a file and writes a little every second.
Result<int> start_task(RawJobId job, const std::string& step) {
    std::string folder = "/sys/fs/cgroup/system.slice";
    for (const std::string& name : {fmt::format("job_{}", job), "step_" + step, std::string{"user"}}) {
        folder += "/" + name;
        mkdir(folder.c_str(), 0755);
        if (const auto lent = write_to(folder + "/cgroup.subtree_control", "+cpu +memory"); !lent)
            return fail(lent.error());
    }
    mkdir((folder + "/task_0").c_str(), 0755);
    const bool works = step == "batch";
    const int pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close_from(3);
        // Its memory is charged to the job only once it has been moved there.
        for (std::string text; works; sleep(1)) {
            text.resize(std::min<std::size_t>(text.size() + 65536, 524288));
            const Descriptor file{open("/etc/passwd", O_RDONLY)};
            const Descriptor sink{open("/dev/null", O_WRONLY)};
            if (read(file.get(), text.data(), 1024) < 0 || write(sink.get(), text.data(), 1024) < 0) _exit(1);
        }
        pause();
        _exit(0);
    }
    if (pid < 0) return fail(system_error("cannot start a task"));
    return write_to(folder + "/task_0/cgroup.procs", std::to_string(pid)).map([&] { return pid; });
}

Result<> announce(HookEvent event) {
    event.at = mono_now();
    return send_local(std::string{"/run/sjoule"} + hook_socket_name, encode_hook_event(event))
        .and_then([](const Descriptor& socket) { return receive_frame(socket, mono_now() + 60s); })
        .map([](const std::string&) {});
}

Result<> start_job(RawJobId index) {
    HookEvent event;
    event.job.raw_id = first_job + index;
    event.job.uid = 0;
    event.node = "n1";
    event.node_count = 1;
    event.slurm_conf = "/etc/slurm/slurm.conf";
    if (index < 2) event.gpus = std::to_string(index);
    if (auto announced = announce(event); !announced) return announced;
    event.kind = HookEvent::Kind::step_start;
    event.job_cores = event.step_cores = "0";
    event.job_memory_mib = 32;
    for (const char* step : {"extern", "batch"}) {
        const auto task = start_task(event.job.raw_id, step);
        if (!task) return fail(task.error());
        event.step = step;
        event.task_pid = *task;
        if (auto announced = announce(event); !announced) return announced;
    }
    return {};
}

Result<> run(const std::string& settings_file, RawJobId jobs) {
    test::RedfishServer bmc;
    bmc.put("/redfish/v1/Chassis", R"({"Members": [{"@odata.id": "/redfish/v1/Chassis/1"}]})");
    bmc.put("/redfish/v1/Chassis/1",
            R"({"ChassisType": "RackMount", "Power": {"@odata.id": "/redfish/v1/Chassis/1/Power"},
                                         "Links": {"ComputerSystems": [{"@odata.id": "/redfish/v1/Systems/1"}]}})");
    bmc.put("/redfish/v1/Chassis/1/Power", R"({"PowerControl": [{"PowerConsumedWatts": 400}]})");
    const test::Scratch folder;
    auto done = replace_file(folder / "password", test::RedfishServer::password, 0600).and_then([&] {
        return replace_file(
            settings_file,
            fmt::format("[redfish]\nurl = '{}'\nuser = 'sjoule'\npassword_file = '{}'\nca_file = '{}'\n", bmc.url(),
                        folder / "password", bmc.certificate()),
            0644);
    });
    std::string line;
    if (!done) return done;
    std::cout << "listening\n" << std::flush;
    std::getline(std::cin, line);
    for (RawJobId index = 0; done && index < jobs; ++index) done = start_job(index);
    if (!done) return done;
    const int requests = bmc.requests();
    std::cout << "started\n" << std::flush;
    std::getline(std::cin, line);
    std::cout << (bmc.open_sessions() > 0 ? bmc.requests() - requests : 0) << "\n" << std::flush;
    std::getline(std::cin, line);
    return {};
}

}  // namespace
}  // namespace sjoule

int main(int argc, char** argv) {
    return sjoule::guarded_main([&] {
        const auto jobs = sjoule::parse_integer<sjoule::RawJobId>(argc == 3 ? argv[2] : "");
        if (!jobs) return sjoule::report_failure({"give a file for the settings and a number of jobs"}, 2);
        const auto done = sjoule::run(argv[1], *jobs);
        return done ? 0 : sjoule::report_failure(done.error());
    });
}
