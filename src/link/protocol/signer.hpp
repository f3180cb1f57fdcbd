#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/model/result.hpp"

namespace sjoule {

std::string sha256(std::string_view bytes);

// MUNGE credentials over a purpose and a hash of some content. munged accepts each only once.
// Calls block until munged answers, and any thread may make them.
class Signer {
public:
    explicit Signer(std::string munge_socket) : socket_{std::move(munge_socket)} {}

    [[nodiscard]] Result<std::string> sign(std::string_view purpose, std::string_view content) const;
    // The uid that signed.
    [[nodiscard]] Result<std::uint32_t> verify(const std::string& credential, std::string_view purpose,
                                               std::string_view content) const;

private:
    std::string socket_;
};

}  // namespace sjoule
