#include "link/protocol/link.hpp"

#include <sys/random.h>

#include "link/protocol/messages.hpp"

namespace sjoule {
namespace {

constexpr std::string_view greeting_prefix = "sjoule";
constexpr std::size_t nonce_bytes = 16;
// Until a peer has proved who it is, it can make us hold little, and not for long.
constexpr std::size_t largest_first_frame = 4096;
constexpr auto largest_frame = static_cast<std::size_t>(16 * bytes_per_mib);
constexpr Duration time_to_prove_identity = 30s;

}  // namespace

Link::Link(EventLoop& loop, std::shared_ptr<Stream> stream, Signer signer, Side side, std::uint32_t peer_uid)
    : loop_{loop},
      stream_{std::move(stream)},
      signer_{std::move(signer)},
      side_{side},
      peer_uid_{peer_uid},
      own_nonce_(nonce_bytes, '\0') {}

void Link::start(Handlers handlers) {
    handlers_ = std::move(handlers);
    if (getrandom(own_nonce_.data(), own_nonce_.size(), 0) != static_cast<ssize_t>(own_nonce_.size())) {
        close({"the kernel gave no random bytes"});
        return;
    }
    stream_->close_after(time_to_prove_identity);
    stream_->send(std::string{greeting_prefix} + own_nonce_);
    stream_->receive(largest_first_frame, [self = shared_from_this()](const auto& frame) { self->take_nonce(frame); });
}

void Link::take_nonce(const Result<std::string>& greeting) {
    if (!greeting) {
        close(greeting.error());
    } else if (!greeting->starts_with(greeting_prefix) || greeting->size() != greeting_prefix.size() + nonce_bytes) {
        close({"the peer does not speak sjoule's protocol"});
    } else {
        const std::string theirs = greeting->substr(greeting_prefix.size());
        nonces_ = side_ == Side::agent ? own_nonce_ + theirs : theirs + own_nonce_;
        receive_next();
        sign_next();
    }
}

std::string Link::purpose(Side sender, std::uint64_t number) const {
    return (sender == Side::agent ? "agent frame " : "hub frame ") + nonces_ + std::to_string(number);
}

void Link::receive_next() {
    if (closed_) return;
    const std::size_t largest = received_ == 0 ? largest_first_frame : largest_frame;
    stream_->receive(largest, [self = shared_from_this()](Result<std::string> frame) {
        if (frame) {
            self->verify(std::move(*frame));
        } else {
            self->close(frame.error());
        }
    });
}

void Link::verify(std::string frame) {
    const std::string expected = purpose(side_ == Side::agent ? Side::hub : Side::agent, received_);
    loop_.off_loop([self = shared_from_this(), frame = std::move(frame), expected]() -> Task {
        auto signed_frame = decode_signed_frame(frame);
        const auto uid = signed_frame.and_then([&](const SignedFrame& opened) {
            return self->signer_.verify(opened.credential, expected, opened.content);
        });
        if (!uid) return [self, error = uid.error()] { self->close(error); };
        if (*uid != self->peer_uid_) {
            const Error error{"it runs as uid " + std::to_string(*uid) + ", not " + std::to_string(self->peer_uid_)};
            return [self, error] { self->close(error); };
        }
        return [self, content = std::move(signed_frame->content)] {
            if (self->closed_) return;
            if (self->received_++ == 0) self->stream_->close_after(std::nullopt);
            // A copy, since the handler may close the link.
            const auto on_message = self->handlers_.on_message;
            on_message(content);
            self->receive_next();
        };
    });
}

void Link::send(std::string message) {
    unsigned_.push_back(std::move(message));
    sign_next();
}

void Link::send_ahead(std::string message) {
    urgent_.push_back(std::move(message));
    sign_next();
}

void Link::sign_next() {
    auto& queue = urgent_.empty() ? unsigned_ : urgent_;
    if (closed_ || signing_ || nonces_.empty() || queue.empty()) return;
    signing_ = true;
    std::string content = std::move(queue.front());
    queue.pop_front();
    loop_.off_loop([self = shared_from_this(), content = std::move(content), why = purpose(side_, sent_++)]() -> Task {
        const auto credential = self->signer_.sign(why, content);
        if (!credential) return [self, error = credential.error()] { self->close(error); };
        return [self, frame = encode(SignedFrame{*credential, content})] {
            self->signing_ = false;
            self->stream_->send(frame);
            self->sign_next();
        };
    });
}

void Link::close(const Error& reason) {
    if (std::exchange(closed_, true)) return;
    const auto self = shared_from_this();
    stream_->close();
    std::exchange(handlers_, {}).on_closed(reason);
}

}  // namespace sjoule
