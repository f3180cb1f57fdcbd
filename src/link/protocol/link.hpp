#pragma once

#include <deque>

#include "link/protocol/event_loop.hpp"
#include "link/protocol/signer.hpp"

namespace sjoule {

// A connection between an agent and the hub. Each side first sends a nonce. Every later frame
// carries a MUNGE credential over its direction, both nonces, its number and its content, so a
// frame cannot be forged, changed, replayed, reordered or reflected.
class Link : public std::enable_shared_from_this<Link> {
public:
    enum class Side : std::uint8_t { agent, hub };

    struct Handlers {
        std::function<void(const std::string&)> on_message;
        std::function<void(const Error&)> on_closed;
    };

    Link(EventLoop& loop, std::shared_ptr<Stream> stream, Signer signer, Side side, std::uint32_t peer_uid);

    void start(Handlers handlers);
    void send(std::string message);
    // Before all that send() has queued, and after what this has.
    void send_ahead(std::string message);
    // Calls on_closed, once. No handler is called after it.
    void close(const Error& reason);

private:
    void take_nonce(const Result<std::string>& greeting);
    void receive_next();
    void verify(std::string frame);
    void sign_next();
    [[nodiscard]] std::string purpose(Side sender, std::uint64_t number) const;

    EventLoop& loop_;
    std::shared_ptr<Stream> stream_;
    Signer signer_;
    Side side_;
    std::uint32_t peer_uid_;
    Handlers handlers_;
    std::string own_nonce_;
    std::string nonces_;
    std::deque<std::string> urgent_;
    std::deque<std::string> unsigned_;
    std::uint64_t sent_ = 0;
    std::uint64_t received_ = 0;
    bool signing_ = false;
    bool closed_ = false;
};

}  // namespace sjoule
