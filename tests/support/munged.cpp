#include "support/munged.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>
#include <thread>

#include "core/system/clock.hpp"
#include "core/system/command.hpp"
#include "link/protocol/signer.hpp"

namespace sjoule::test {

Munged::Munged() {
    folder_.put("key", sha256(folder_.path()));
    chmod((folder_ / "key").c_str(), 0600);
    std::vector<std::string> arguments{SJOULE_MUNGED,   "--foreground", "--force",       "--key-file",
                                       folder_ / "key", "--socket",     socket(),        "--pid-file",
                                       folder_ / "pid", "--seed-file",  folder_ / "seed"};
    const auto argv = c_strings(arguments);
    pid_ = fork();
    if (pid_ == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
        execv(argv[0], argv.data());
        _exit(127);
    }
    for (const MonoTime deadline = mono_now() + 30s; !Signer{socket()}.sign("", ""); std::this_thread::sleep_for(5ms)) {
        if (pid_ < 0 || mono_now() > deadline) throw std::runtime_error{"munged did not start"};
    }
}

Munged::~Munged() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
}

}  // namespace sjoule::test
