#include "support/simulated_bmc.hpp"

#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>
#include <thread>

#include "core/system/clock.hpp"
#include "core/system/command.hpp"
#include "core/system/file.hpp"
#include "support/paths.hpp"

namespace sjoule::test {
namespace {

// While `holder` is open the kernel hands its port to nobody else, yet ipmi_sim may bind it, as both allow reuse.
int reserve_port(const Descriptor& holder) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    socklen_t size = sizeof address;
    const int on = 1;
    if (bind(holder.get(), reinterpret_cast<sockaddr*>(&address), size) != 0 ||
        getsockname(holder.get(), reinterpret_cast<sockaddr*>(&address), &size) != 0 ||
        setsockopt(holder.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0) {
        throw std::runtime_error{system_error("cannot reserve a port").message};
    }
    return ntohs(address.sin_port);
}

}  // namespace

SimulatedBmc::SimulatedBmc(const Scratch& folder, std::vector<std::string> sensors) : folder_{folder.path()} {
    const Descriptor holder{socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
    std::vector<std::string> arguments = std::move(sensors);
    arguments.insert(arguments.begin(),
                     {source_path("tests/simulated/start-bmc"), folder_, std::to_string(reserve_port(holder))});
    const auto argv = c_strings(arguments);
    const Variable build{"SJOULE_BUILD_DIR", build_path("")};
    pid_ = fork();
    if (pid_ == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execv(argv[0], argv.data());
        _exit(127);
    }
    for (const MonoTime deadline = mono_now() + 60s; !exists(folder / "ready"); std::this_thread::sleep_for(5ms)) {
        if (pid_ < 0 || waitpid(pid_, nullptr, WNOHANG) != 0 || mono_now() > deadline) {
            throw std::runtime_error{"ipmi_sim did not start: " + read_file(folder / "log").value_or("")};
        }
    }
}

SimulatedBmc::~SimulatedBmc() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
}

IpmiSettings SimulatedBmc::settings() const {
    Settings all;
    const auto applied = apply_settings(all, read_file(folder_ + "/bmc.toml").value(), "bmc.toml");
    if (!applied) throw std::runtime_error{applied.error().message};
    return all.ipmi;
}

void SimulatedBmc::hang() const {
    kill(pid_, SIGSTOP);
    waitpid(pid_, nullptr, WUNTRACED);
}

void SimulatedBmc::resume() const { kill(pid_, SIGCONT); }

}  // namespace sjoule::test
