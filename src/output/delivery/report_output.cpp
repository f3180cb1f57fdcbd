#include "output/delivery/report_output.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "core/system/file.hpp"

namespace sjoule {
namespace {

void discard_standard_streams() {
    const Descriptor nothing{open("/dev/null", O_WRONLY | O_CLOEXEC)};
    if (!nothing) return;
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(nothing.get(), stream);
}

// As for grep and git, a NUL byte marks binary data.
bool standard_output_is_binary(off_t size) {
    // The descriptor itself is open only for writing.
    const Descriptor file = open_to_read("/proc/self/fd/1");
    std::array<char, 8192> bytes{};
    const auto has_nul_after = [&](off_t start) {
        const ssize_t count = std::max<ssize_t>(pread(file.get(), bytes.data(), bytes.size(), start), 0);
        return std::string_view{bytes.data(), static_cast<std::size_t>(count)}.find('\0') != std::string_view::npos;
    };
    return file && (has_nul_after(0) || has_nul_after(std::max<off_t>(size - std::ssize(bytes), 0)));
}

// The plugin closes its end when it has copied all that it can.
bool plugin_read_everything() {
    pollfd watched{STDOUT_FILENO, 0, 0};
    while (poll(&watched, 1, -1) < 0 && errno == EINTR) {
    }
    int unread = 0;
    return ioctl(STDOUT_FILENO, FIONREAD, &unread) == 0 && unread == 0;
}

bool is_unchanged(const Descriptor& file, const struct stat& before) {
    struct stat now{};
    return fstat(file.get(), &now) == 0 && now.st_nlink > 0 && now.st_size == before.st_size &&
           now.st_ctim.tv_sec == before.st_ctim.tv_sec && now.st_ctim.tv_nsec == before.st_ctim.tv_nsec;
}

}  // namespace

ReportOutput::ReportOutput() {
    std::signal(SIGPIPE, SIG_IGN);
    struct stat status{};
    if (fstat(STDOUT_FILENO, &status) != 0) return;
    if (isatty(STDOUT_FILENO) != 0) {
        kind_ = Kind::terminal;
    } else if (S_ISFIFO(status.st_mode)) {
        kind_ = Kind::pipe;
    } else if (S_ISREG(status.st_mode) && !standard_output_is_binary(status.st_size)) {
        kind_ = Kind::file;
    } else {
        discard_standard_streams();
    }
}

bool ReportOutput::print(std::string_view text) {
    // Another job or command may have taken over the file since ours ended.
    if (released_file_) return is_unchanged(released_file_, at_release_) && write_all(released_file_.get(), text);
    return kind_ != Kind::nowhere && write_all(STDOUT_FILENO, text);
}

bool ReportOutput::release(std::optional<int> awaited_fd) {
    if (kind_ == Kind::file && fstat(STDOUT_FILENO, &at_release_) == 0)
        released_file_ = Descriptor{fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)};
    const bool is_relayed = kind_ == Kind::pipe && awaited_fd;
    if (awaited_fd) close(*awaited_fd);
    const bool delivered = !is_relayed || plugin_read_everything();
    discard_standard_streams();
    kind_ = Kind::nowhere;
    return delivered;
}

}  // namespace sjoule
