#include "programs/spank/report_process.hpp"

#include <fcntl.h>
#include <grp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "core/system/clock.hpp"
#include "core/system/command.hpp"
#include "core/system/file.hpp"
#include "programs/spank/report_stream.hpp"

namespace sjoule::spank {
namespace {

constexpr int awaited_fd = 3;
constexpr int lifeline_fd = 4;
constexpr unsigned longest_life_seconds = 120;

// The kernel kills all that is in such a namespace when the job ends. Its first process is a copy of slurmstepd.
bool job_has_pid_namespace() { return read_line("/proc/1/comm").starts_with("slurmstepd"); }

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

[[noreturn]] void exec_report(const ReportRequest& request, int pipe_end, int output, int lifeline, char* const* argv,
                              char* const* envp, std::string_view complaint) {
    sigset_t none{};
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    std::signal(SIGALRM, SIG_DFL);
    alarm(longest_life_seconds);
    // If the caller closed a standard stream, any of these descriptors may have one of the numbers that are set here.
    pipe_end = fcntl(pipe_end, F_DUPFD, lifeline_fd + 1);
    output = fcntl(output, F_DUPFD, lifeline_fd + 1);
    lifeline = fcntl(lifeline, F_DUPFD, lifeline_fd + 1);
    if (pipe_end < 0 || output < 0) _exit(1);
    dup2(pipe_end, awaited_fd);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    const int nothing = open("/dev/null", O_RDONLY);
    if (nothing < 0) _exit(1);
    dup2(nothing, STDIN_FILENO);
    close_from(dup2(lifeline, lifeline_fd) == lifeline_fd ? lifeline_fd + 1 : lifeline_fd);
    // In a session of its own, it goes on after the user has logged out.
    if (setsid() < 0) _exit(1);
    if (request.owner && (chdir("/") != 0 || !become(*request.owner))) _exit(1);
    execve(argv[0], argv, envp);
    write_all(STDERR_FILENO, complaint);
    _exit(1);
}

// Whoever discards a job's output wants no text, and no file in its place.
std::string formats_to_write(const Options& options) {
    std::string formats;
    for (const std::string_view format : split(options.report_formats, ',')) {
        if (format == "text" && standard_error_is_discarded()) continue;
        if (!formats.empty()) formats += ',';
        formats += format;
    }
    return formats;
}

std::vector<std::string> arguments_for(const Options& options, const ReportRequest& request,
                                       const std::string& formats) {
    std::vector<std::string> arguments{options.program, "report", std::to_string(request.raw_id),
                                       "--at-job-end=" + formats, "--awaited-fd=" + std::to_string(awaited_fd)};
    if (!options.report_was_asked_for()) arguments.emplace_back("--by-site-default");
    if (request.array) arguments.push_back("--array=" + std::to_string(*request.array));
    if (request.restart_count) arguments.push_back("--attempt=" + std::to_string(*request.restart_count));
    if (request.by_salloc) arguments.emplace_back("--by-salloc");
    if (!request.folder.empty()) arguments.push_back("--job-folder=" + request.folder);
    for (const RawJobId component : request.components) arguments.push_back("--component=" + std::to_string(component));
    return arguments;
}

}  // namespace

void run_report(const Options& options, const ReportRequest& request) {
    const MonoTime deadline = mono_now() + request.wait;
    const std::string formats = formats_to_write(options);
    if (formats.empty()) return;
    std::vector<std::string> arguments = arguments_for(options, request, formats);
    std::vector<std::string> variables;
    if (!options.config.empty()) variables.push_back("SJOULE_CONFIG=" + options.config);
    for (const char* name : {"SJOULE_CONFIG", "LANG", "LC_ALL", "LC_CTYPE", "TERM", "NO_COLOR"}) {
        if (const auto value = environment(name)) variables.push_back(name + ("=" + *value));
    }
    const auto argv = c_strings(arguments);
    const auto envp = c_strings(variables);
    const std::string complaint =
        "sjoule: cannot run " + options.program + " for the energy report. Ask an admin to check plugstack.conf.\n";

    const std::string cgroup = request.owner ? holding_cgroup_procs(read_file("/proc/self/cgroup").value_or("")) : "";

    const ReportStream stream{options.report_was_asked_for()};
    std::array<int, 2> ends{};
    if (stream.for_report() < 0 || pipe2(ends.data(), O_CLOEXEC) != 0) return;
    const Descriptor finished{ends[0]};
    // This pipe closes when the report's process exits.
    std::array<int, 2> lifeline{-1, -1};
    if (request.owner && request.may_wait_long && job_has_pid_namespace())
        std::ignore = pipe2(lifeline.data(), O_CLOEXEC);
    const Descriptor exited{lifeline[0]};
    const pid_t intermediate = fork();
    if (intermediate == 0) {
        if (!cgroup.empty()) write_zero(cgroup.c_str());
        if (fork() == 0)
            exec_report(request, ends[1], stream.for_report(), lifeline[1], argv.data(), envp.data(), complaint);
        _exit(0);
    }
    close(ends[1]);
    if (exited) close(lifeline[1]);
    if (intermediate < 0) return;
    wait_readable(finished.get(), deadline);
    stream.relay(deadline);
    if (exited) wait_readable(exited.get(), mono_now() + longest_wait_in_pid_namespace);
    waitpid(intermediate, nullptr, WNOHANG);
}

}  // namespace sjoule::spank
