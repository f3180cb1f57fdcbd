#pragma once

#include <functional>
#include <map>

#include "core/model/mark.hpp"
#include "core/system/descriptor.hpp"

namespace sjoule {

// Waits only while the socket's queue is full, and then for `patience` at most. False if the mark was not sent.
bool send_mark(const std::string& path, const Mark& mark, Duration patience);

// The sockets on which jobs send their marks. Each job has its own, since a full queue drops the next sender's mark.
class MarkInbox {
public:
    using Key = std::uint32_t;

    struct Handlers {
        std::function<void(Key, const Mark&, MonoTime sent)> on_mark;
        std::function<void(Key)> on_malformed;
        // Its user is over the rate, so its socket may fill up.
        std::function<void(Key)> on_flood;
    };

    explicit MarkInbox(Handlers handlers);
    MarkInbox(const MarkInbox&) = delete;
    MarkInbox& operator=(const MarkInbox&) = delete;
    ~MarkInbox();

    // Only that user and root can mark on it.
    Result<> open(Key key, std::uint32_t uid, const std::string& path);
    [[nodiscard]] bool is_open(Key key) const { return sockets_.contains(key); }
    void close_unless(const std::function<bool(Key)>& is_wanted);

    // take() has something to do when this is readable, and at next_due().
    [[nodiscard]] const Descriptor& queue() const { return epoll_; }
    [[nodiscard]] MonoTime next_due() const { return resume_at_.value_or(MonoTime::max()); }
    void take(MonoTime now);
    // Takes what waits on one socket, whatever its rate, so that a step's last mark is in before its end.
    void take_all_of(Key key);

private:
    struct Socket {
        Descriptor descriptor;
        std::string path;
        std::uint32_t uid = 0;
        bool is_paused = false;
    };

    [[nodiscard]] int read(Key key, const Socket& socket, int most) const;
    void take_turn(Key key, Socket& socket);
    void watch(Key key, Socket& socket);

    Handlers handlers_;
    Descriptor epoll_;
    std::map<Key, Socket> sockets_;
    std::map<std::uint32_t, int> taken_this_second_;  // By uid.
    MonoTime second_ends_;
    std::optional<MonoTime> resume_at_;
};

}  // namespace sjoule
