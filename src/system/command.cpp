#include "system/command.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "model/text.hpp"
#include "system/clock.hpp"
#include "system/file.hpp"

namespace sjoule {
namespace {

Result<pid_t> spawn(Command& command, const Descriptor& output, const Descriptor& errors) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors.get(), STDERR_FILENO);
    const auto arguments = c_strings(command.arguments);
    pid_t pid = 0;
    const int code =
        posix_spawnp(&pid, arguments[0], &actions, nullptr, arguments.data(), c_strings(command.environment).data());
    posix_spawn_file_actions_destroy(&actions);
    if (code != 0) return fail(system_error("cannot run " + command.arguments[0], code));
    return pid;
}

std::optional<std::string> drain(const Descriptor& pipe, MonoTime deadline, const std::atomic<bool>& abandon) {
    std::string text;
    std::array<char, 65536> chunk{};
    while (!abandon && mono_now() < deadline) {
        if (!wait_readable(pipe.get(), mono_now() + 100ms)) continue;
        const ssize_t count = read(pipe.get(), chunk.data(), chunk.size());
        if (count == 0) return text;
        if (count > 0) text.append(chunk.data(), static_cast<std::size_t>(count));
    }
    return std::nullopt;
}

}  // namespace

std::vector<char*> c_strings(std::vector<std::string>& words) {
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (auto& word : words) pointers.push_back(word.data());
    pointers.push_back(nullptr);
    return pointers;
}

Result<std::string> run_command(Command command, const std::atomic<bool>& abandon) {
    const std::string name = command.arguments.at(0);
    const Descriptor errors{memfd_create("errors", MFD_CLOEXEC)};
    std::array<int, 2> ends{};
    if (!errors || pipe2(ends.data(), O_CLOEXEC) != 0) return fail(system_error("cannot run " + name));
    const Descriptor output{ends[0]};
    const auto pid = spawn(command, Descriptor{ends[1]}, errors);
    if (!pid) return fail(pid.error());

    auto text = drain(output, mono_now() + command.timeout, abandon);
    if (!text) kill(*pid, SIGKILL);
    int status = 0;
    while (waitpid(*pid, &status, 0) < 0 && errno == EINTR) {
    }
    if (!text) return fail(name + " did not answer in time");
    if (status == 0) return std::move(*text);
    const std::string complaint = reread(errors).value_or("");
    return fail(name + " failed: " + std::string{trim(complaint.substr(0, complaint.find('\n')))});
}

}  // namespace sjoule
