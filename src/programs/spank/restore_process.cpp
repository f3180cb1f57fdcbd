#include "programs/spank/restore_process.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/command.hpp"
#include "core/system/file.hpp"
#include "programs/spank/slurm_api.hpp"
#include "saving/controls/journal_path.hpp"

namespace sjoule::spank {
namespace {

constexpr auto longest_wait_for_restoring = 5s;
constexpr unsigned longest_restoring_seconds = 120;

// Slurm's daemons have threads, so only async-signal-safe calls are made. Nothing of the job's environment is passed
// on.
[[noreturn]] void exec_restore(int pipe_end, char* const* argv, std::string_view complaint) {
    sigset_t none{};
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    std::signal(SIGALRM, SIG_DFL);
    alarm(longest_restoring_seconds);
    pipe_end = fcntl(pipe_end, F_DUPFD, STDERR_FILENO + 1);
    const int nothing = open("/dev/null", O_RDONLY);
    if (pipe_end < 0 || nothing < 0) _exit(1);
    dup2(nothing, STDIN_FILENO);
    dup2(pipe_end, STDOUT_FILENO);
    dup2(pipe_end, STDERR_FILENO);
    close_from(STDERR_FILENO + 1);
    // Slurm kills the epilog's process group when the hook returns, and a slow driver may need longer.
    setsid();
    const std::array<char*, 1> no_variables{};
    execve(argv[0], argv, no_variables.data());
    write_all(STDERR_FILENO, complaint);
    _exit(1);
}

// The start of what it wrote. Empty if the deadline came before the end.
std::optional<std::string> read_until_closed(const Descriptor& pipe_end, MonoTime deadline) {
    std::string text;
    std::array<char, 1024> chunk{};
    while (mono_now() < deadline && wait_readable(pipe_end.get(), deadline)) {
        const ssize_t count = read(pipe_end.get(), chunk.data(), chunk.size());
        if (count == 0) return text;
        if (count > 0 && text.size() < chunk.size()) text.append(chunk.data(), static_cast<std::size_t>(count));
    }
    return std::nullopt;
}

}  // namespace

void restore_controls(const Options& options, RawJobId job, bool steps_may_run) {
    const std::string journal = journal_path(options.run_dir, job);
    if (is_absent(journal)) return;
    const MonoTime deadline = mono_now() + longest_wait_for_restoring;
    std::vector<std::string> arguments{options.agent, "--run-dir", options.run_dir, "--restore", std::to_string(job)};
    if (steps_may_run) arguments.emplace_back("--steps-may-run");
    const auto argv = c_strings(arguments);
    const std::string complaint = "cannot run " + options.agent + ". Add agent=PATH to the line in plugstack.conf.";

    std::array<int, 2> ends{-1, -1};
    // It is not our own child, so that we need never wait for one that hangs in a driver.
    const pid_t intermediate = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
    if (intermediate == 0) {
        if (fork() == 0) exec_restore(ends[1], argv.data(), complaint);
        _exit(0);
    }
    const Descriptor output{ends[0]};
    close(ends[1]);
    const auto said = intermediate > 0 ? read_until_closed(output, deadline) : "cannot start a process";
    if (intermediate > 0) waitpid(intermediate, nullptr, WNOHANG);
    if (is_absent(journal) || (steps_may_run && said == "")) return;
    slurm_error("sjoule: the clocks or power limits of job %u may still be lowered: %s", job,
                printable(trim(said.value_or("sjouled --restore has not finished yet"))).c_str());
}

}  // namespace sjoule::spank
