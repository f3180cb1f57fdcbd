#include "measure/node/mark_inbox.hpp"

#include <endian.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/system/clock.hpp"
#include "core/system/file.hpp"

namespace sjoule {
namespace {

constexpr std::size_t largest_datagram_bytes = 512;
// A user's marks are read at once up to this rate. Beyond it, each socket gets a short turn after each pause.
constexpr int prompt_marks_a_second = 2000;
constexpr int marks_in_a_turn = 32;
constexpr Duration pause_for_each_socket = 10ms;
// More than the queue holds where systemd has set net.unix.max_dgram_qlen.
constexpr int marks_in_a_queue = 600;

std::optional<sockaddr_un> datagram_address(const std::string& path) {
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    if (path.empty() || path.size() >= sizeof address.sun_path) return std::nullopt;
    path.copy(static_cast<char*>(address.sun_path), path.size());
    return address;
}

// The agent has no CAP_CHOWN, but a file's owner can give it an access control list.
bool let_only_user_write(const std::string& path, std::uint32_t uid) {
    const auto entry = [](int tag, int rights, std::uint32_t id = ~0U) {
        return posix_acl_xattr_entry{htole16(static_cast<std::uint16_t>(tag)),
                                     htole16(static_cast<std::uint16_t>(rights)), htole32(id)};
    };
    const struct {
        posix_acl_xattr_header header;
        std::array<posix_acl_xattr_entry, 5> entries;
    } list{{htole32(POSIX_ACL_XATTR_VERSION)},
           {entry(ACL_USER_OBJ, ACL_READ | ACL_WRITE), entry(ACL_USER, ACL_WRITE, uid), entry(ACL_GROUP_OBJ, 0),
            entry(ACL_MASK, ACL_WRITE), entry(ACL_OTHER, 0)}};
    return setxattr(path.c_str(), "system.posix_acl_access", &list, sizeof list, 0) == 0;
}

struct Datagram {
    std::string text;
    std::optional<std::uint32_t> uid;
    MonoTime sent;
};

// The kernel dates a datagram when it is sent, so a mark that waited for a stalled agent keeps its time.
std::optional<Datagram> receive_datagram(const Descriptor& socket) {
    std::array<char, largest_datagram_bytes> bytes{};
    // There is no room for descriptors, so the kernel closes any that were sent.
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(timeval)) + CMSG_SPACE(sizeof(ucred))> control{};
    iovec buffer{bytes.data(), bytes.size()};
    msghdr message{};
    message.msg_iov = &buffer;
    message.msg_iovlen = 1;
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    const ssize_t size = recvmsg(socket.get(), &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (size < 0) return std::nullopt;

    Datagram datagram{{bytes.data(), static_cast<std::size_t>(size)}, std::nullopt, mono_now()};
    for (cmsghdr* part = CMSG_FIRSTHDR(&message); part != nullptr; part = CMSG_NXTHDR(&message, part)) {
        if (part->cmsg_type == SCM_CREDENTIALS) {
            ucred sender{};
            std::memcpy(&sender, CMSG_DATA(part), sizeof sender);
            datagram.uid = sender.uid;
        } else if (part->cmsg_type == SCM_TIMESTAMP) {
            timeval stamp{};
            std::memcpy(&stamp, CMSG_DATA(part), sizeof stamp);
            const Duration age = wall_now().time_since_epoch() - (stamp.tv_sec * 1s + stamp.tv_usec * 1us);
            datagram.sent -= std::max(age, Duration{});
        }
    }
    return datagram;
}

}  // namespace

bool send_mark(const std::string& path, const Mark& mark, Duration patience) {
    const auto address = datagram_address(path);
    const Descriptor sender{socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
    if (!address || !sender ||
        connect(sender.get(), reinterpret_cast<const sockaddr*>(&*address), sizeof *address) != 0) {
        return false;
    }
    const std::string datagram = encode_mark(mark);
    const MonoTime deadline = mono_now() + patience;
    while (send(sender.get(), datagram.data(), datagram.size(), MSG_NOSIGNAL) < 0) {
        if (errno != EAGAIN || mono_now() >= deadline) return false;
        poll_until(sender.get(), POLLOUT, deadline);
    }
    return true;
}

MarkInbox::MarkInbox(Handlers handlers) : handlers_{std::move(handlers)}, epoll_{epoll_create1(EPOLL_CLOEXEC)} {}

MarkInbox::~MarkInbox() {
    for (const auto& [key, socket] : sockets_) unlink(socket.path.c_str());
}

Result<> MarkInbox::open(Key key, std::uint32_t uid, const std::string& path) {
    const auto address = datagram_address(path);
    if (!address) return fail(path + " is too long for a socket's path");
    Descriptor descriptor{socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
    const auto turn_on = [&](int option) {
        const int on = 1;
        return setsockopt(descriptor.get(), SOL_SOCKET, option, &on, sizeof on) == 0;
    };
    unlink(path.c_str());
    if (!epoll_ || !descriptor || !turn_on(SO_PASSCRED) || !turn_on(SO_TIMESTAMP) ||
        bind(descriptor.get(), reinterpret_cast<const sockaddr*>(&*address), sizeof *address) != 0) {
        return fail(system_error("cannot listen on " + path));
    }
    // Where the file system has no such lists, others can send to it, and read() passes over what they send.
    if (!let_only_user_write(path, uid)) chmod(path.c_str(), 0666);
    watch(key, sockets_[key] = {std::move(descriptor), path, uid});
    return {};
}

void MarkInbox::watch(Key key, Socket& socket) {
    epoll_event event{EPOLLIN, {}};
    event.data.u32 = key;
    epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, socket.descriptor.get(), &event);
    socket.is_paused = false;
}

void MarkInbox::close_unless(const std::function<bool(Key)>& is_wanted) {
    std::erase_if(sockets_, [&](const auto& entry) {
        if (is_wanted(entry.first)) return false;
        unlink(entry.second.path.c_str());
        return true;
    });
}

int MarkInbox::read(Key key, const Socket& socket, int most) const {
    int count = 0;
    for (; count < most; ++count) {
        const auto datagram = receive_datagram(socket.descriptor);
        if (!datagram) break;
        if (datagram->uid != socket.uid && datagram->uid != 0U) continue;
        if (const auto mark = decode_mark(datagram->text)) {
            handlers_.on_mark(key, *mark, datagram->sent);
        } else {
            handlers_.on_malformed(key);
        }
    }
    return count;
}

void MarkInbox::take_turn(Key key, Socket& socket) {
    int& taken = taken_this_second_[socket.uid];
    taken += read(key, socket, std::max(prompt_marks_a_second - taken, marks_in_a_turn));
    if (taken < prompt_marks_a_second) return;
    epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, socket.descriptor.get(), nullptr);
    socket.is_paused = true;
    handlers_.on_flood(key);
}

void MarkInbox::take(MonoTime now) {
    if (sockets_.empty()) {
        resume_at_.reset();
        return;
    }
    if (now >= second_ends_) {
        second_ends_ = now + 1s;
        taken_this_second_.clear();
    }
    if (now >= next_due()) {
        resume_at_.reset();
        for (auto& [key, socket] : sockets_) {
            if (socket.is_paused) watch(key, socket);
        }
    }
    std::vector<epoll_event> events(sockets_.size());
    const int ready = epoll_wait(epoll_.get(), events.data(), static_cast<int>(events.size()), 0);
    events.resize(static_cast<std::size_t>(std::max(ready, 0)));
    for (const epoll_event& event : events) {
        const Key key = event.data.u32;
        if (const auto found = sockets_.find(key); found != sockets_.end()) take_turn(key, found->second);
    }
    // The pause grows with the number of floods, so that together they cost no more than one.
    const auto paused = std::ranges::count_if(sockets_, [](const auto& entry) { return entry.second.is_paused; });
    if (paused > 0 && !resume_at_) resume_at_ = now + paused * pause_for_each_socket;
}

void MarkInbox::take_all_of(Key key) {
    if (const auto found = sockets_.find(key); found != sockets_.end())
        static_cast<void>(read(key, found->second, marks_in_a_queue));
}

}  // namespace sjoule
