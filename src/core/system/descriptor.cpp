#include "core/system/descriptor.hpp"

#include <linux/memfd.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "core/system/clock.hpp"

namespace sjoule {

Descriptor::~Descriptor() {
    const int saved = errno;
    if (fd_ >= 0) close(fd_);
    errno = saved;
}

// glibc 2.17 has no wrapper for the call.
Descriptor memory_file(const char* name) {
    return Descriptor{static_cast<int>(syscall(SYS_memfd_create, name, MFD_CLOEXEC))};
}

int poll_until(int fd, short events, MonoTime deadline) {
    while (true) {
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(std::max(deadline - mono_now(), Duration{}));
        pollfd watched{fd, events, 0};
        const int ready = poll(&watched, 1, static_cast<int>(left.count()));
        if (ready >= 0 || errno != EINTR) return watched.revents;
    }
}

bool wait_readable(int fd, MonoTime deadline) { return poll_until(fd, POLLIN, deadline) != 0; }

bool write_all(int fd, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t written = write(fd, bytes.data(), bytes.size());
        if (written < 0 && errno != EINTR) return false;
        if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
    }
    return true;
}

void raise_open_file_limit() {
    rlimit limit{};
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

void close_from(int first) {
#ifdef SYS_close_range
    if (syscall(SYS_close_range, first, ~0U, 0) == 0) return;
#endif
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    for (auto fd = static_cast<rlim_t>(first); fd < limit.rlim_cur; ++fd) close(static_cast<int>(fd));
}

}  // namespace sjoule
