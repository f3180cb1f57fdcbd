#include "link/protocol/uplink.hpp"

#include <algorithm>

#include "core/system/clock.hpp"

namespace sjoule {

constexpr Duration shortest_pause = 200ms;
constexpr Duration ack_timeout = 60s;

Uplink::Uplink(EventLoop& loop, Route route, Outbox& outbox, Handlers handlers)
    : loop_{loop},
      route_{std::move(route)},
      outbox_{outbox},
      handlers_{std::move(handlers)},
      timer_{loop.make_timer()} {
    dial();
}

void Uplink::dial() {
    loop_.connect_tcp(route_.host, route_.port, [this](const Result<std::shared_ptr<Stream>>& stream) {
        if (!stream) {
            lost(stream.error());
            return;
        }
        link_ = std::make_shared<Link>(loop_, *stream, Signer{route_.munge_socket}, Link::Side::agent, route_.hub_uid);
        link_->send(encode(FromAgent{Hello{route_.node}}));
        link_->start(
            {[this](const std::string& bytes) { take(bytes); }, [this](const Error& reason) { lost(reason); }});
    });
}

void Uplink::lost(const Error& reason) {
    link_.reset();
    handshake_done_ = false;
    in_flight_.clear();
    window_ = 1;
    handlers_.on_lost(reason);
    pause_ = std::clamp(pause_ * 2, shortest_pause, std::max(shortest_pause, route_.longest_pause));
    // Each node has its own fraction of the pause, so that they do not all return at once.
    const auto percent = static_cast<int>(50 + std::hash<std::string>{}(route_.node) % 50);
    timer_->set(mono_now() + pause_ * percent / 100, [this] { dial(); });
}

void Uplink::take(const std::string& bytes) {
    const auto message = decode_from_hub(bytes);
    if (!message) {
        link_->close(message.error());
    } else if (std::holds_alternative<HelloAck>(*message)) {
        handshake_done_ = true;
        handlers_.on_connected();
        send_batches();
    } else if (const auto* question = std::get_if<Question>(&*message)) {
        handlers_.on_question(*question);
    } else if (std::holds_alternative<SlowingPermits>(*message) || std::holds_alternative<LevelOrder>(*message)) {
        handlers_.on_slowing(*message);
    } else if (const auto* verdict = std::get_if<HealthVerdict>(&*message)) {
        handlers_.on_health(*verdict);
    } else if (const auto* ack = std::get_if<Ack>(&*message); ack != nullptr && !in_flight_.empty()) {
        pause_ = {};
        window_ = ack->is_busy ? 1 : batch_window;
        outbox_.remove_through(in_flight_.front());
        in_flight_.pop_front();
        expect_ack();
        handlers_.on_ack(*ack);
        send_batches();
    }
}

void Uplink::expect_ack() {
    if (in_flight_.empty()) {
        timer_->cancel();
    } else {
        timer_->set(mono_now() + ack_timeout, [this] { link_->close({"it has sent no receipt for a minute"}); });
    }
}

void Uplink::send_batches() {
    while (handshake_done_ && in_flight_.size() < window_) {
        auto item = outbox_.after(in_flight_.empty() ? 0 : in_flight_.back());
        if (!item) return;
        in_flight_.push_back(item->batch_id);
        if (in_flight_.size() == 1) expect_ack();
        link_->send(encode(FromAgent{EncodedBatch{std::move(item->batch)}}));
    }
}

void Uplink::send_now(const FromAgent& message) {
    if (!handshake_done_) return;
    if (std::holds_alternative<Answer>(message)) {
        link_->send_quickly(encode(message));
    } else {
        link_->send_ahead(encode(message));
    }
}

}  // namespace sjoule
