#include "programs/spank/report_stream.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>

#include "core/system/clock.hpp"

namespace sjoule::spank {
namespace {

// False too if the reader has gone.
bool standard_error_has_room(MonoTime deadline) { return poll_until(STDERR_FILENO, POLLOUT, deadline) == POLLOUT; }

// SIGPIPE would replace the exit status of srun, and the handling of signals is Slurm's and must stay as it is.
void write_without_sigpipe(std::string_view bytes) {
    sigset_t sigpipe{};
    sigset_t before{};
    sigemptyset(&sigpipe);
    sigaddset(&sigpipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &sigpipe, &before);
    const timespec no_wait{};
    if (!write_all(STDERR_FILENO, bytes)) sigtimedwait(&sigpipe, nullptr, &no_wait);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace

bool standard_error_is_discarded() {
    struct stat ours{};
    struct stat null{};
    if (fstat(STDERR_FILENO, &ours) != 0) return true;
    return S_ISCHR(ours.st_mode) && stat("/dev/null", &null) == 0 && ours.st_rdev == null.st_rdev;
}

ReportStream::ReportStream(bool report_was_asked_for) {
    struct stat status{};
    const bool is_open = fstat(STDERR_FILENO, &status) == 0;
    if (!is_open || (!report_was_asked_for && isatty(STDERR_FILENO) == 0)) {
        // Anything but a terminal may hold the job's data.
        for_report_ = Descriptor{open("/dev/null", O_WRONLY | O_CLOEXEC)};
    } else if (!S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode)) {
        for_report_ = Descriptor{fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)};
    } else if (std::array<int, 2> ends{}; pipe2(ends.data(), O_CLOEXEC) == 0) {
        // The reader of a pipe or a socket waits for every process that holds it, and the report may outlive us.
        from_report_ = Descriptor{ends[0]};
        for_report_ = Descriptor{ends[1]};
        fcntl(from_report_.get(), F_SETFL, O_NONBLOCK);
    }
}

void ReportStream::relay(MonoTime deadline) const {
    // A pipe with room takes PIPE_BUF bytes without blocking, and ours holds 16 times that.
    constexpr int most_pieces = 16;
    std::array<char, PIPE_BUF> piece{};
    for (int i = 0; from_report_ && i < most_pieces; ++i) {
        if (!wait_readable(from_report_.get(), mono_now()) || !standard_error_has_room(deadline)) return;
        const ssize_t size = read(from_report_.get(), piece.data(), piece.size());
        if (size <= 0) return;
        write_without_sigpipe({piece.data(), static_cast<std::size_t>(size)});
    }
}

}  // namespace sjoule::spank
