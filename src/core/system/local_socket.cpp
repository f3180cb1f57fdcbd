#include "core/system/local_socket.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include "core/system/file.hpp"

namespace sjoule {
namespace {

Result<std::string> receive_exactly(const Descriptor& socket, std::size_t size, MonoTime deadline) {
    std::string bytes(size, '\0');
    for (std::size_t filled = 0; filled < size;) {
        if (!wait_readable(socket.get(), deadline)) return fail("no answer in time");
        const ssize_t count = recv(socket.get(), &bytes[filled], size - filled, 0);
        if (count > 0) {
            filled += static_cast<std::size_t>(count);
        } else if (count == 0 || (errno != EINTR && errno != EAGAIN)) {
            return fail("the connection closed before the answer");
        }
    }
    return bytes;
}

}  // namespace

std::string framed(std::string_view payload) {
    std::string frame;
    for (const unsigned shift : {24U, 16U, 8U, 0U}) frame += static_cast<char>((payload.size() >> shift) & 0xffU);
    return frame.append(payload);
}

std::size_t frame_length(std::string_view header) {
    std::size_t length = 0;
    for (const char byte : header.substr(0, frame_header_bytes)) {
        length = (length << 8U) | static_cast<unsigned char>(byte);
    }
    return length;
}

Result<Descriptor> send_local(const std::string& path, std::string_view payload) {
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    if (path.size() >= sizeof address.sun_path) return fail(path + " is too long for a socket's path");
    path.copy(static_cast<char*>(address.sun_path), path.size());
    Descriptor connection{socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
    if (!connection || connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
        return fail(system_error("cannot reach " + path));
    }
    const std::string frame = framed(payload);
    if (send(connection.get(), frame.data(), frame.size(), MSG_NOSIGNAL) != static_cast<ssize_t>(frame.size())) {
        return fail(system_error("cannot write to " + path));
    }
    return connection;
}

Result<std::string> receive_frame(const Descriptor& socket, MonoTime deadline) {
    const auto header = receive_exactly(socket, frame_header_bytes, deadline);
    if (!header) return fail(header.error());
    const std::size_t length = frame_length(*header);
    if (length > static_cast<std::size_t>(64 * bytes_per_mib)) return fail("the answer is over 64 MiB");
    return receive_exactly(socket, length, deadline);
}

}  // namespace sjoule
