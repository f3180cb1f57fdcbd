#include "measure/counters/channel.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "core/model/counters.hpp"
#include "core/system/clock.hpp"
#include "core/system/command.hpp"

namespace sjoule {
namespace {

// A task's message: its kind, then whether each event was opened, and beside them the descriptors of those that were.
struct MessageBuffer {
    std::array<char, 1 + most_native_events> bytes{};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(most_native_events * sizeof(int))> control{};
    iovec piece{bytes.data(), bytes.size()};
    msghdr header{nullptr, 0, &piece, 1, control.data(), control.size(), 0};
};

void send_message(int socket, CounterMessage kind, std::string_view content) {
    const std::string message = static_cast<char>(kind) + std::string{content};
    send(socket, message.data(), message.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

void hand_over(int socket, const std::array<Descriptor, most_native_events>& events) {
    MessageBuffer buffer;
    buffer.bytes[0] = static_cast<char>(CounterMessage::task);
    auto* rights = reinterpret_cast<cmsghdr*>(buffer.control.data());
    std::size_t size = 0;
    for (std::size_t i = 0; i < events.size(); ++i) {
        const int fd = events[i].get();
        if (fd < 0) continue;
        buffer.bytes[1 + i] = 1;
        std::memcpy(CMSG_DATA(rights) + size, &fd, sizeof fd);
        size += sizeof fd;
    }
    if (size == 0) return;
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(size);
    buffer.header.msg_controllen = CMSG_SPACE(size);
    sendmsg(socket, &buffer.header, MSG_NOSIGNAL);
}

// It must outlive the signals that end the job's own processes, and must keep none of their files open.
[[noreturn]] void exec_helper(int socket, char* const* argv, char* const* envp) {
    sigset_t all{};
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, nullptr);
    dup2(socket, counter_helper_fd);
    fcntl(counter_helper_fd, F_SETFD, 0);
    const int nothing = open("/dev/null", O_RDWR);
    if (nothing < 0) _exit(1);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing, stream);
    close_from(counter_helper_fd + 1);
    execve(argv[0], argv, envp);
    _exit(1);
}

}  // namespace

Descriptor open_event(perf_event_attr& event) {
    return Descriptor{static_cast<int>(syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC))};
}

CounterChannel::CounterChannel() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
    end_ = Descriptor{ends[0]};
    helpers_end_ = Descriptor{ends[1]};
    const timeval longest_send{0, 500'000};
    setsockopt(end_.get(), SOL_SOCKET, SO_SNDTIMEO, &longest_send, sizeof longest_send);
}

void CounterChannel::start_helper(const HelperOptions& options) {
    if (!helpers_end_) return;
    std::vector<std::string> arguments{options.program,
                                       counter_helper_flag,
                                       options.request,
                                       options.job,
                                       std::to_string(options.cores),
                                       options.library_path,
                                       options.spans_job ? "spans-job" : ""};
    std::vector<std::string> variables{"HOME=" + options.home};
    const auto argv = c_strings(arguments);
    const auto envp = c_strings(variables);
    const pid_t intermediate = fork();
    if (intermediate == 0) {
        if (fork() == 0) exec_helper(helpers_end_.get(), argv.data(), envp.data());
        _exit(0);
    }
    if (intermediate > 0) waitpid(intermediate, nullptr, 0);
    leave_helpers_end();
}

bool CounterChannel::await_helper() {
    leave_helpers_end();
    return end_ && wait_readable(end_.get(), mono_now() + longest_wait_for_counters);
}

void CounterChannel::count_this_task() {
    if (!await_helper()) return;
    std::array<char, 1 + most_native_events * sizeof(perf_event_attr)> plan{};
    // It stays there for the other tasks.
    const ssize_t size = recv(end_.get(), plan.data(), plan.size(), MSG_PEEK | MSG_DONTWAIT);
    if (size < 1 || plan[0] != static_cast<char>(CounterMessage::plan)) return;
    std::array<Descriptor, most_native_events> events;
    for (std::size_t i = 0; i < static_cast<std::size_t>(size - 1) / sizeof(perf_event_attr); ++i) {
        perf_event_attr event{};
        std::memcpy(&event, &plan[1 + i * sizeof event], sizeof event);
        events[i] = open_event(event);
    }
    hand_over(end_.get(), events);
}

std::string CounterChannel::finish(std::int64_t tasks, Duration patience) {
    const MonoTime deadline = mono_now() + patience;
    StepCounters counters;
    counters.note = "Some counters are lost: their helper could not start, was killed with the job, or was too slow.";
    send_message(end_.get(), CounterMessage::finish, "");
    std::string message(1 + largest_step_counters, '\0');
    // The helper may attach a descriptor whose last close blocks. So its messages are only looked at, and go with the
    // socket at exit.
    const int from_the_start = 0;
    setsockopt(end_.get(), SOL_SOCKET, SO_PEEK_OFF, &from_the_start, sizeof from_the_start);
    // The plan keeps the socket readable, so the report is waited for by a time-out.
    while (end_ && mono_now() < deadline) {
        const Duration left = std::max<Duration>(deadline - mono_now(), 1ms);
        const timeval timeout{left / 1s, (left % 1s) / 1us};
        setsockopt(end_.get(), SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
        const ssize_t size = recv(end_.get(), message.data(), message.size(), MSG_PEEK);
        if (size == 0) break;
        if (size < 0 || message[0] != static_cast<char>(CounterMessage::report)) continue;
        counters = decode_counters(std::string_view{message}.substr(1, static_cast<std::size_t>(size - 1)));
        break;
    }
    counters.tasks = tasks;
    return encode_counters(counters).substr(0, largest_step_counters);
}

void HelperEndpoint::post_plan(const std::vector<perf_event_attr>& events) {
    send_message(counter_helper_fd, CounterMessage::plan,
                 {reinterpret_cast<const char*>(events.data()), events.size() * sizeof(perf_event_attr)});
}

std::optional<HelperEndpoint::Message> HelperEndpoint::receive(MonoTime deadline) {
    if (!wait_readable(counter_helper_fd, deadline)) return std::nullopt;
    MessageBuffer buffer;
    Message message;
    if (recvmsg(counter_helper_fd, &buffer.header, MSG_CMSG_CLOEXEC) < 1) return message;
    message.kind = static_cast<CounterMessage>(buffer.bytes[0]);
    const cmsghdr* rights = CMSG_FIRSTHDR(&buffer.header);
    const std::size_t size = rights != nullptr ? rights->cmsg_len - CMSG_LEN(0) : 0;
    message.events.resize(most_native_events);
    for (std::size_t i = 0, taken = 0; i < most_native_events && taken < size; ++i) {
        if (buffer.bytes.at(1 + i) == 0) continue;
        int fd = -1;
        std::memcpy(&fd, CMSG_DATA(rights) + taken, sizeof fd);
        taken += sizeof fd;
        message.events[i] = Descriptor{fd};
    }
    return message;
}

void HelperEndpoint::send_report(const std::string& text) {
    send_message(counter_helper_fd, CounterMessage::report, text);
}

}  // namespace sjoule
