#include "api/server/sign_in.hpp"

#include <fmt/format.h>
#include <sys/random.h>

#include <array>
#include <system_error>

#include "api/http/http_server.hpp"
#include "core/model/text.hpp"
#include "core/system/password_file.hpp"
#include "link/protocol/signer.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_for_each_user = 16;
constexpr std::size_t shortest_secret = 16;

std::string random_token() {
    std::array<unsigned char, 20> bytes{};
    if (getrandom(bytes.data(), bytes.size(), 0) != std::ssize(bytes))
        throw std::system_error{errno, std::generic_category(), "getrandom"};
    return fmt::format("{:02x}", fmt::join(bytes, ""));
}

}  // namespace

Secret::Secret(std::string_view text) : hash_{sha256(text)} {}

Result<Secret> Secret::from_file(const std::string& path) {
    if (path.empty()) return Secret{};
    const std::string remedy = ". Make it with: (umask 077; openssl rand -hex 24 >FILE), and give it to hub.user.";
    const auto text = read_password_file(path);
    if (!text) return fail(text.error().message + remedy);
    // HTTP drops the spaces around a header's value.
    const std::string_view secret = trim(*text);
    if (secret.size() < shortest_secret)
        return fail(fmt::format("the secret in {} has under {} characters{}", path, shortest_secret, remedy));
    return Secret{secret};
}

std::string SignIns::add(Grants& grants, Grant grant, MonoTime now) {
    std::erase_if(grants, [&](const auto& entry) { return entry.second.until <= now; });
    auto oldest = grants.end();
    std::size_t count = 0;
    for (auto entry = grants.begin(); entry != grants.end(); ++entry) {
        if (entry->second.uid != grant.uid) continue;
        if (count++ == 0 || entry->second.until < oldest->second.until) oldest = entry;
    }
    if (count >= most_for_each_user) grants.erase(oldest);
    std::string token = random_token();
    grants[Secret{token}] = std::move(grant);
    return token;
}

std::string SignIns::make_link(std::uint32_t uid, std::string path, MonoTime now) {
    const std::scoped_lock lock{mutex_};
    return add(links_, {uid, now + settings_.link_lifetime, std::move(path)}, now);
}

std::optional<SignIns::Entry> SignIns::follow_link(std::string_view token, MonoTime now) {
    const std::scoped_lock lock{mutex_};
    const auto link = links_.extract(Secret{token});
    if (!link || link.mapped().until <= now) return std::nullopt;
    return Entry{add(sessions_, {link.mapped().uid, now + settings_.session_lifetime, {}}, now), link.mapped().path};
}

std::optional<std::uint32_t> SignIns::user_of(std::string_view session, MonoTime now) {
    const std::scoped_lock lock{mutex_};
    const auto found = sessions_.find(Secret{session});
    return found != sessions_.end() && now < found->second.until ? std::optional{found->second.uid} : std::nullopt;
}

void SignIns::end(std::string_view session) {
    const std::scoped_lock lock{mutex_};
    sessions_.erase(Secret{session});
}

void SignIns::end_all_of(std::uint32_t uid) {
    const std::scoped_lock lock{mutex_};
    for (Grants* grants : {&links_, &sessions_})
        std::erase_if(*grants, [&](const auto& entry) { return entry.second.uid == uid; });
}

std::string portal_address(const PortalSettings& settings) {
    if (!settings.url.empty()) return settings.url.substr(0, settings.url.find_last_not_of('/') + 1);
    return "http://" + host_and_port(settings.listen, settings.port);
}

Result<> check_portal(const PortalSettings& settings) {
    if (!settings.enabled || !settings.url.empty() || is_loopback(settings.listen)) return {};
    return fail("portal.listen is " + settings.listen +
                ", so sign-ins would cross the network in the clear. Leave it at 127.0.0.1, or put a TLS proxy before "
                "the portal and set portal.url to its https:// address.");
}

}  // namespace sjoule
