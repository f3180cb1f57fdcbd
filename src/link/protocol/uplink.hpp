#pragma once

#include <deque>

#include "link/protocol/link.hpp"
#include "link/protocol/messages.hpp"
#include "link/protocol/outbox.hpp"

namespace sjoule {

// An agent's connection to the hub. It dials again for ever, and each time starts from the oldest batch.
class Uplink {
public:
    struct Route {
        std::string node;
        std::string host;
        int port = 0;
        std::string munge_socket;
        std::uint32_t hub_uid = 0;
        Duration longest_pause{};
    };

    struct Handlers {
        std::function<void()> on_connected;
        std::function<void(const Error&)> on_lost;
        std::function<void(const Ack&)> on_ack;
        std::function<void(const Question&)> on_question;
        std::function<void(const FromHub&)> on_slowing = [](const FromHub&) {};  // Permits and level orders.
        std::function<void(const HealthVerdict&)> on_health = [](const HealthVerdict&) {};
    };

    Uplink(EventLoop& loop, Route route, Outbox& outbox, Handlers handlers);

    void send_batches();
    // Ahead of any batches. It is dropped if there is no connection.
    void send_now(const FromAgent& message);

private:
    void dial();
    void take(const std::string& bytes);
    void lost(const Error& reason);
    void expect_ack();

    EventLoop& loop_;
    Route route_;
    Outbox& outbox_;
    Handlers handlers_;
    std::unique_ptr<Timer> timer_;
    std::shared_ptr<Link> link_;
    bool handshake_done_ = false;
    std::deque<Outbox::BatchId> in_flight_;
    std::size_t window_ = 1;
    Duration pause_{};
};

}  // namespace sjoule
