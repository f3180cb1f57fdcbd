#include "core/system/child_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/command.hpp"
#include "core/system/file.hpp"

namespace sjoule {

namespace {

bool is_on_path(const std::string& name) {
    const std::string path = environment("PATH").value_or("");
    const auto folders = split(path, ':');
    return name.find('/') != std::string::npos || std::any_of(folders.begin(), folders.end(), [&](auto folder) {
               return exists(std::string{folder} + "/" + name);
           });
}

std::vector<int> inheritable_descriptors() {
    std::vector<int> all;
    for (const std::string& name : list_folder("/proc/self/fd")) {
        const int fd = parse_integer<int>(name).value_or(-1);
        if (fcntl(fd, F_GETFD) == 0) all.push_back(fd);
    }
    return all;
}

}  // namespace

ChildProcess::ChildProcess() : callers_descriptors_{inheritable_descriptors()} {
    sigemptyset(&watched_);
    for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM}) {
        sigaddset(&watched_, signal);
    }
    pthread_sigmask(SIG_BLOCK, &watched_, &original_mask_);
    signals_ = Descriptor{signalfd(-1, &watched_, SFD_CLOEXEC)};
    // With SIGCHLD ignored, the kernel would discard the command's status.
    struct sigaction default_action{};
    default_action.sa_handler = SIG_DFL;
    sigaction(SIGCHLD, &default_action, &original_child_action_);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

Result<> ChildProcess::start(std::vector<std::string> arguments, const std::function<void()>& before_exec) {
    const auto argv = c_strings(arguments);
    // The meters' libraries open devices and sockets that would survive the exec.
    for (const int fd : inheritable_descriptors()) {
        if (std::ranges::count(callers_descriptors_, fd) == 0) fcntl(fd, F_SETFD, FD_CLOEXEC);
    }
    std::array<int, 2> ends{-1, -1};
    // fork, since after vfork the command's peak memory would start from ours.
    pid_ = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
    int code = errno;
    if (pid_ == 0) {
        before_exec();
        sigaction(SIGCHLD, &original_child_action_, nullptr);
        sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
        execvp(argv[0], argv.data());
        code = errno;
        _exit(write(ends[1], &code, sizeof code) > 0 ? 126 : 127);
    }
    const Descriptor failure{ends[0]};
    close(ends[1]);
    if (pid_ > 0 && read(failure.get(), &code, sizeof code) <= 0) return {};
    // execvp blames permissions if any folder on the path was closed to it.
    if (code == EACCES && !is_on_path(arguments[0])) code = ENOENT;
    wait_status_ = W_EXITCODE(code == ENOENT ? 127 : 126, 0);
    return fail(system_error("cannot run " + arguments[0], code));
}

std::optional<int> ChildProcess::wait_until(MonoTime deadline, int input) {
    while (!wait_status_) {
        const Duration left = std::max(deadline - mono_now(), Duration{});
        const timespec timeout{left / 1s, (left % 1s) / 1ns};
        std::array<pollfd, 2> watched{{{signals_.get(), POLLIN, 0}, {input, POLLIN, 0}}};
        ppoll(watched.data(), watched.size(), &timeout, nullptr);
        const timespec no_wait{};
        siginfo_t info{};
        const int signal = sigtimedwait(&watched_, &info, &no_wait);
        // What the terminal sent has reached the command already, as it is in our process group.
        // A hang-up goes to the session's leader alone.
        const bool reached_it = info.si_code == SI_KERNEL && (signal != SIGHUP || getsid(0) != getpid());
        if (signal > 0 && signal != SIGCHLD && !reached_it) kill(pid_, signal);
        int status = 0;
        for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
            if (ended == pid_) wait_status_ = status;
        }
        if (left == Duration{} || watched[1].revents != 0) break;
    }
    return wait_status_;
}

void exit_like(int wait_status) {
    if (WIFSIGNALED(wait_status)) {
        const int signal = WTERMSIG(wait_status);
        // Our core would overwrite the command's.
        prctl(PR_SET_DUMPABLE, 0);
        std::signal(signal, SIG_DFL);
        sigset_t only{};
        sigemptyset(&only);
        sigaddset(&only, signal);
        pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
        raise(signal);
        _exit(128 + signal);
    }
    _exit(WEXITSTATUS(wait_status));
}

}  // namespace sjoule
