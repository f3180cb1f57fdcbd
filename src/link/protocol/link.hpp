#pragma once

#include <deque>

#include "link/protocol/event_loop.hpp"
#include "link/protocol/messages.hpp"
#include "link/protocol/signer.hpp"

namespace sjoule {

// A connection between an agent and the hub. Each side first sends a nonce. Every later frame
// carries a MUNGE credential over its direction, both nonces, its number and its content, so a
// frame cannot be forged, changed, replayed, reordered or reflected.
//
// MUNGE is too slow to ask thousands of nodes at once. So the agent's first frame also has a key that only the hub's
// user can unseal, and questions and answers carry an HMAC of the same things under that key.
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
    // As send_ahead(), but with no call to MUNGE if the peer has the key.
    void send_quickly(std::string message);
    // Calls on_closed, once. No handler is called after it.
    void close(const Error& reason);

private:
    struct Unsigned {
        std::string content;
        bool may_use_key = false;
    };

    void take_nonce(const Result<std::string>& greeting);
    void receive_next();
    void verify(const std::string& bytes);
    void verify_by_munge(SignedFrame frame, std::string expected);
    void deliver(const std::string& content);
    void sign_next();
    void sign_by_munge(std::string content);
    [[nodiscard]] std::string purpose(Side sender, std::uint64_t number) const;

    EventLoop& loop_;
    std::shared_ptr<Stream> stream_;
    Signer signer_;
    Side side_;
    std::uint32_t peer_uid_;
    Handlers handlers_;
    std::string own_nonce_;
    std::string nonces_;
    std::string key_;
    bool peer_has_key_ = false;
    std::deque<Unsigned> urgent_;
    std::deque<Unsigned> unsigned_;
    std::uint64_t sent_ = 0;
    std::uint64_t received_ = 0;
    bool signing_ = false;
    bool closed_ = false;
};

}  // namespace sjoule
