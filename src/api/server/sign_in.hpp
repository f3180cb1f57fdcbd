#pragma once

#include <map>
#include <mutex>

#include "core/model/result.hpp"
#include "settings/settings.hpp"

namespace sjoule {

// A text that proves who its bearer is. Only its hash is kept, so a comparison takes the same time for every guess.
class Secret {
public:
    Secret() = default;
    explicit Secret(std::string_view text);
    // With no path, nothing matches it.
    static Result<Secret> from_file(const std::string& path);

    [[nodiscard]] bool is_set() const { return !hash_.empty(); }
    [[nodiscard]] bool matches(std::string_view text) const { return hash_ == Secret{text}.hash_; }
    auto operator<=>(const Secret&) const = default;

private:
    std::string hash_;
};

// The portal's links and sessions. They are in memory, so a restart signs everyone out. Any thread may use it.
class SignIns {
public:
    explicit SignIns(const PortalSettings& settings) : settings_{settings} {}

    struct Entry {
        std::string session;
        std::string path;  // Where the link leads.
    };

    // The link's token.
    std::string make_link(std::uint32_t uid, std::string path, MonoTime now);
    // A link serves once.
    std::optional<Entry> follow_link(std::string_view token, MonoTime now);
    std::optional<std::uint32_t> user_of(std::string_view session, MonoTime now);
    void end(std::string_view session);
    // Its links too.
    void end_all_of(std::uint32_t uid);

private:
    struct Grant {
        std::uint32_t uid = 0;
        MonoTime until;
        std::string path;
    };
    using Grants = std::map<Secret, Grant>;

    static std::string add(Grants& grants, Grant grant, MonoTime now);

    const PortalSettings& settings_;
    std::mutex mutex_;
    Grants links_;
    Grants sessions_;
};

// Where browsers find the portal, with no "/" at its end.
std::string portal_address(const PortalSettings& settings);
// Fails if browsers would be served beyond loopback with no TLS.
Result<> check_portal(const PortalSettings& settings);

}  // namespace sjoule
