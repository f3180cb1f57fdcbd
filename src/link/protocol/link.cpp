#include "link/protocol/link.hpp"

#include <sys/random.h>

namespace sjoule {
namespace {

constexpr std::string_view greeting_prefix = "sjoule";
constexpr std::size_t nonce_bytes = 16;
constexpr std::size_t key_bytes = 32;
// Until a peer has proved who it is, it can make us hold little, and not for long.
constexpr std::size_t largest_first_frame = 4096;
constexpr auto largest_frame = static_cast<std::size_t>(16 * bytes_per_mib);
constexpr Duration time_to_prove_identity = 30s;

bool fill_with_random(std::string& bytes) {
    return getrandom(bytes.data(), bytes.size(), 0) == static_cast<ssize_t>(bytes.size());
}

std::string mac_of_frame(const std::string& key, const std::string& purpose, const std::string& content) {
    return hmac_sha256(key, sha256(content) + purpose);
}

bool has_right_mac(const SignedFrame& frame, const std::string& key, const std::string& purpose) {
    return !key.empty() && !frame.mac.empty() && is_same_secret(frame.mac, mac_of_frame(key, purpose, frame.content));
}

}  // namespace

Link::Link(EventLoop& loop, std::shared_ptr<Stream> stream, Signer signer, Side side, std::uint32_t peer_uid)
    : loop_{loop},
      stream_{std::move(stream)},
      signer_{std::move(signer)},
      side_{side},
      peer_uid_{peer_uid},
      own_nonce_(nonce_bytes, '\0'),
      key_(side == Side::agent ? key_bytes : 0, '\0') {}

void Link::start(Handlers handlers) {
    handlers_ = std::move(handlers);
    if (!fill_with_random(own_nonce_) || !fill_with_random(key_)) {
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
    stream_->receive(largest, [self = shared_from_this()](const Result<std::string>& frame) {
        if (frame) {
            self->verify(*frame);
        } else {
            self->close(frame.error());
        }
    });
}

void Link::verify(const std::string& bytes) {
    auto frame = decode_signed_frame(bytes);
    std::string expected = purpose(side_ == Side::agent ? Side::hub : Side::agent, received_);
    if (!frame) {
        close(frame.error());
    } else if (received_ == 0 || !frame->credential.empty()) {
        verify_by_munge(std::move(*frame), std::move(expected));
    } else if (has_right_mac(*frame, key_, expected)) {
        deliver(frame->content);
    } else {
        close({"a frame was not signed with the connection's key"});
    }
}

void Link::verify_by_munge(SignedFrame frame, std::string expected) {
    const bool is_first = received_ == 0;
    if (is_first && side_ == Side::agent) peer_has_key_ = has_right_mac(frame, key_, expected);
    const bool has_key = is_first && side_ == Side::hub && !frame.sealed_key.empty();
    loop_.off_loop([self = shared_from_this(), frame = std::move(frame), expected = std::move(expected),
                    has_key]() mutable -> Task {
        const auto uid = self->signer_.verify(frame.credential, expected, frame.content);
        if (!uid) return [self, error = uid.error()] { self->close(error); };
        if (*uid != self->peer_uid_) {
            const Error error{"it runs as uid " + std::to_string(*uid) + ", not " + std::to_string(self->peer_uid_)};
            return [self, error] { self->close(error); };
        }
        // Without the key, every frame is signed by MUNGE.
        std::string key = has_key ? self->signer_.unseal(frame.sealed_key, expected, *uid).value_or("") : "";
        return [self, content = std::move(frame.content), key = std::move(key)] {
            if (key.size() == key_bytes) {
                self->key_ = key;
                self->peer_has_key_ = true;
            }
            self->deliver(content);
        };
    });
}

void Link::deliver(const std::string& content) {
    if (closed_) return;
    if (received_++ == 0) stream_->close_after(std::nullopt);
    // A copy, since the handler may close the link.
    const auto on_message = handlers_.on_message;
    on_message(content);
    receive_next();
}

void Link::send(std::string message) {
    unsigned_.push_back({std::move(message)});
    sign_next();
}

void Link::send_ahead(std::string message) {
    urgent_.push_back({std::move(message)});
    sign_next();
}

void Link::send_quickly(std::string message) {
    urgent_.push_back({std::move(message), true});
    sign_next();
}

void Link::sign_next() {
    while (!closed_ && !signing_ && !nonces_.empty() && !(urgent_.empty() && unsigned_.empty())) {
        auto& queue = urgent_.empty() ? unsigned_ : urgent_;
        Unsigned next = std::move(queue.front());
        queue.pop_front();
        if (next.may_use_key && peer_has_key_ && sent_ > 0) {
            std::string mac = mac_of_frame(key_, purpose(side_, sent_++), next.content);
            stream_->send(encode(SignedFrame{"", std::move(next.content), "", std::move(mac)}));
        } else {
            sign_by_munge(std::move(next.content));
        }
    }
}

// The agent's first frame offers the key, and the hub's first frame shows that it has the key.
void Link::sign_by_munge(std::string content) {
    signing_ = true;
    std::string key = sent_ == 0 ? key_ : "";
    loop_.off_loop([self = shared_from_this(), content = std::move(content), why = purpose(side_, sent_++),
                    key = std::move(key)]() -> Task {
        const auto credential = self->signer_.sign(why, content);
        if (!credential) return [self, error = credential.error()] { self->close(error); };
        SignedFrame frame{*credential, content};
        if (!key.empty() && self->side_ == Side::hub) frame.mac = mac_of_frame(key, why, content);
        if (!key.empty() && self->side_ == Side::agent)
            frame.sealed_key = self->signer_.seal(why, key, self->peer_uid_).value_or("");
        return [self, bytes = encode(frame)] {
            self->signing_ = false;
            self->stream_->send(bytes);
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
