#include "core/system/command.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/file.hpp"

namespace sjoule {
namespace {

std::string failure_of(const std::string& name, std::string_view complaint) {
    const std::string_view first_line = trim(complaint.substr(0, complaint.find('\n')));
    return name + " failed" + (first_line.empty() ? "" : ": ") + std::string{first_line};
}

// Where the child says why it could not start. A successful exec closes it.
constexpr int start_failure_fd = 3;

[[noreturn]] void fail_to_start(int pipe_end) {
    const int code = errno;
    _exit(write(pipe_end, &code, sizeof code) > 0 ? 126 : 127);
}

// `kept` become descriptors 0 to 3. It is async-signal-safe.
[[noreturn]] void exec_with_only(std::array<int, start_failure_fd + 1> kept, char* const* argv, char* const* envp) {
    // Each moves out of the way first, since it may have the number that another is to get.
    for (int& fd : kept) {
        if (fd <= start_failure_fd) fd = fcntl(fd, F_DUPFD, start_failure_fd + 1);
    }
    for (std::size_t fd = 0; fd < kept.size(); ++fd) {
        if (dup2(kept[fd], static_cast<int>(fd)) < 0) fail_to_start(kept.back());
    }
    fcntl(start_failure_fd, F_SETFD, FD_CLOEXEC);
    close_from(start_failure_fd + 1);
    execvpe(argv[0], argv, envp);
    fail_to_start(start_failure_fd);
}

// Libraries open descriptors that survive an exec, and other threads may do so at any moment. So the child closes all
// but its own, which posix_spawn can do only since glibc 2.34.
Result<pid_t> spawn(Command& command, const Descriptor& output, const Descriptor& errors) {
    const Descriptor input = memory_file("input");
    if (!input || pwrite(input.get(), command.input.data(), command.input.size(), 0) != std::ssize(command.input))
        return fail(system_error("cannot run " + command.arguments[0]));
    const auto argv = c_strings(command.arguments);
    const auto envp = c_strings(command.environment);
    std::array<int, 2> ends{-1, -1};
    const pid_t pid = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
    if (pid == 0) exec_with_only({input.get(), output.get(), errors.get(), ends[1]}, argv.data(), envp.data());
    int code = errno;
    const Descriptor failure{ends[0]};
    close(ends[1]);
    if (pid > 0) {
        if (TEMP_FAILURE_RETRY(read(failure.get(), &code, sizeof code)) <= 0) return pid;
        TEMP_FAILURE_RETRY(waitpid(pid, nullptr, 0));
    }
    return fail(system_error("cannot run " + command.arguments[0], code));
}

}  // namespace

std::vector<char*> c_strings(std::vector<std::string>& words) {
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (auto& word : words) pointers.push_back(word.data());
    pointers.push_back(nullptr);
    return pointers;
}

Result<std::string> stream_command(Command command, const std::atomic<bool>& abandon,
                                   const std::function<void(const ReadOutput&)>& consume) {
    const std::string name = command.arguments.at(0);
    const Descriptor errors = memory_file("errors");
    std::array<int, 2> ends{};
    if (!errors || pipe2(ends.data(), O_CLOEXEC) != 0) return fail(system_error("cannot run " + name));
    const Descriptor output{ends[0]};
    const auto pid = spawn(command, Descriptor{ends[1]}, errors);
    if (!pid) return fail(pid.error());

    const MonoTime deadline = mono_now() + command.timeout;
    bool read_to_end = false;
    bool too_late = false;
    consume([&](std::span<char> buffer) -> Result<std::size_t> {
        while (!abandon && mono_now() < deadline) {
            if (!wait_readable(output.get(), mono_now() + 100ms)) continue;
            const ssize_t count = read(output.get(), buffer.data(), buffer.size());
            read_to_end = count == 0;
            if (count >= 0) return static_cast<std::size_t>(count);
        }
        too_late = true;
        return fail(name + " did not answer in time");
    });
    if (!read_to_end) kill(*pid, SIGKILL);
    int status = 0;
    while (waitpid(*pid, &status, 0) < 0 && errno == EINTR) {
    }
    if (too_late) return fail(name + " did not answer in time");
    std::string complaint = reread(errors).value_or("");
    if (status == 0 || (!read_to_end && WIFSIGNALED(status))) return complaint;
    return fail(failure_of(name, complaint));
}

Result<CommandEnd> await_command(Command command) {
    const std::string name = command.arguments.at(0);
    const Descriptor errors = memory_file("errors");
    if (!errors) return fail(system_error("cannot run " + name));
    const auto pid = spawn(command, errors, errors);
    if (!pid) return fail(pid.error());
    const MonoTime deadline = mono_now() + command.timeout;
    int status = -1;
    while (waitpid(*pid, &status, WNOHANG) == 0) {
        if (mono_now() > deadline) {
            kill(*pid, SIGKILL);
            waitpid(*pid, nullptr, 0);
            return fail(name + " did not finish in time");
        }
        std::this_thread::sleep_for(5ms);
    }
    return CommandEnd{status == 0, reread(errors).value_or("")};
}

Result<> feed_command(Command command) {
    const std::string name = command.arguments.at(0);
    return await_command(std::move(command)).and_then([&](const CommandEnd& end) {
        return end.succeeded ? Result<>{} : fail(failure_of(name, end.said));
    });
}

Result<std::string> run_command(Command command, const std::atomic<bool>& abandon) {
    std::string text;
    const auto gather = [&](const ReadOutput& read) {
        std::array<char, 65536> chunk{};
        for (std::size_t count = 0; (count = read(chunk).value_or(0)) > 0;) text.append(chunk.data(), count);
    };
    return stream_command(std::move(command), abandon, gather).map([&](const std::string&) { return std::move(text); });
}

}  // namespace sjoule
