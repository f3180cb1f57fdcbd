#include "spank/report_process.hpp"

#include <fcntl.h>
#include <grp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "spank/holding_cgroup.hpp"
#include "system/clock.hpp"
#include "system/command.hpp"
#include "system/file.hpp"

namespace sjoule::spank {
namespace {

constexpr int lifeline = 3;
constexpr unsigned longest_life_seconds = 120;

// Slurm's daemons have threads, so from fork to exec only async-signal-safe calls are made.
void write_zero(const char* path) {
    const Descriptor file{open(path, O_WRONLY)};
    if (file) write_all(file.get(), "0");
}

bool become(const JobOwner& owner) {
    // slurmstepd shields itself from the OOM killer, and a user's process must not inherit that.
    write_zero("/proc/self/oom_score_adj");
    return setgroups(owner.groups.size(), owner.groups.data()) == 0 &&
           setresgid(owner.gid, owner.gid, owner.gid) == 0 && setresuid(owner.uid, owner.uid, owner.uid) == 0;
}

[[noreturn]] void exec_report(const ReportOrder& order, int pipe_end, char* const* argv, char* const* envp,
                              std::string_view complaint) {
    sigset_t none{};
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    std::signal(SIGALRM, SIG_DFL);
    alarm(longest_life_seconds);
    dup2(pipe_end, lifeline);
    fcntl(lifeline, F_SETFD, 0);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    const int nothing = open("/dev/null", O_RDONLY);
    if (nothing < 0) _exit(1);
    dup2(nothing, STDIN_FILENO);
    close_from(lifeline + 1);
    if (order.owner && (setsid() < 0 || chdir("/") != 0 || !become(*order.owner))) _exit(1);
    execve(argv[0], argv, envp);
    write_all(STDERR_FILENO, complaint);
    _exit(1);
}

std::vector<std::string> arguments_for(const Options& options, const ReportOrder& order) {
    std::vector<std::string> arguments{options.program, "report", std::to_string(order.raw_id),
                                       "--at-job-end=" + options.report_formats,
                                       "--awaited-fd=" + std::to_string(lifeline)};
    if (order.restart_count) arguments.push_back("--attempt=" + std::to_string(*order.restart_count));
    if (order.by_salloc) arguments.emplace_back("--by-salloc");
    if (!order.folder.empty()) arguments.push_back("--job-folder=" + order.folder);
    for (const RawJobId component : order.components) arguments.push_back("--component=" + std::to_string(component));
    return arguments;
}

}  // namespace

void run_report(const Options& options, const ReportOrder& order) {
    const MonoTime deadline = mono_now() + order.wait;
    std::vector<std::string> arguments = arguments_for(options, order);
    std::vector<std::string> variables;
    if (!options.config.empty()) variables.push_back("SJOULE_CONFIG=" + options.config);
    for (const char* name : {"SJOULE_CONFIG", "LANG", "LC_ALL", "LC_CTYPE", "TERM", "NO_COLOR"}) {
        if (const auto value = environment(name)) variables.push_back(name + ("=" + *value));
    }
    const auto argv = c_strings(arguments);
    const auto envp = c_strings(variables);
    const std::string complaint =
        "sjoule: cannot run " + options.program + " for the energy report. Ask an admin to check plugstack.conf.\n";

    const std::string cgroup = order.owner ? holding_cgroup_procs(read_file("/proc/self/cgroup").value_or("")) : "";

    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
    const Descriptor finished{ends[0]};
    const pid_t go_between = fork();
    if (go_between == 0) {
        if (!cgroup.empty()) write_zero(cgroup.c_str());
        if (fork() == 0) exec_report(order, ends[1], argv.data(), envp.data(), complaint);
        _exit(0);
    }
    close(ends[1]);
    if (go_between < 0) return;
    wait_readable(finished.get(), deadline);
    waitpid(go_between, nullptr, WNOHANG);
}

}  // namespace sjoule::spank
