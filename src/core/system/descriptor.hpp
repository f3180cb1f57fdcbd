#pragma once

#include <string_view>
#include <utility>

#include "core/model/units.hpp"

namespace sjoule {

class Descriptor {
public:
    Descriptor() = default;
    explicit Descriptor(int fd) : fd_{fd} {}
    Descriptor(Descriptor&& other) noexcept : fd_{std::exchange(other.fd_, -1)} {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(fd_, other.fd_);
        return *this;
    }
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor();

    [[nodiscard]] int get() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }

private:
    int fd_ = -1;
};

// A file in memory, closed on exec. The name is only a label. Empty, with errno set, if there can be none.
Descriptor memory_file(const char* name);

// The events that poll() reports, which are none if the deadline came first.
int poll_until(int fd, short events, MonoTime deadline);
// False if the deadline came first. The end of the input counts as readable.
bool wait_readable(int fd, MonoTime deadline);

// False, with errno set, unless all of it was written.
bool write_all(int fd, std::string_view bytes);

// Each agent, step and counter takes descriptors, and the usual soft limit is 1,024.
void raise_open_file_limit();

// It is async-signal-safe.
void close_from(int first);

}  // namespace sjoule
