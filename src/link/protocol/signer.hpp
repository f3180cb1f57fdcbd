#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/model/result.hpp"

namespace sjoule {

std::string sha256(std::string_view bytes);
std::string hmac_sha256(std::string_view key, std::string_view bytes);
// It takes the same time wherever the two differ.
bool is_same_secret(std::string_view a, std::string_view b);

// MUNGE credentials over a purpose and a hash of some content. munged accepts each only once.
// Calls block until munged answers, and any thread may make them.
class Signer {
public:
    explicit Signer(std::string munge_socket) : socket_{std::move(munge_socket)} {}

    [[nodiscard]] Result<std::string> sign(std::string_view purpose, std::string_view content) const;
    // The uid that signed.
    [[nodiscard]] Result<std::uint32_t> verify(const std::string& credential, std::string_view purpose,
                                               std::string_view content) const;

    // An encrypted credential, which munged opens only for that uid.
    [[nodiscard]] Result<std::string> seal(std::string_view purpose, std::string_view secret,
                                           std::uint32_t reader_uid) const;
    // The secret, if that uid sealed it for this purpose.
    [[nodiscard]] Result<std::string> unseal(const std::string& credential, std::string_view purpose,
                                             std::uint32_t sender_uid) const;

private:
    std::string socket_;
};

}  // namespace sjoule
