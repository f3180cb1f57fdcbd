#pragma once

#include <functional>
#include <memory>
#include <string>

#include "support/scratch.hpp"

namespace sjoule::test {

// Serves pages over TLS on a free loopback port, with a self-signed certificate, to "sjoule" with `password`.
// It takes that with each request, or once for a session.
class RedfishServer {
public:
    static constexpr auto password = "redfish: secret";

    struct Reply {
        unsigned status = 200;
        std::string body;
        std::string location;
    };

    explicit RedfishServer(const std::string& certified_name = "IP:127.0.0.1");
    RedfishServer(const RedfishServer&) = delete;
    RedfishServer& operator=(const RedfishServer&) = delete;
    ~RedfishServer();

    [[nodiscard]] std::string url() const;
    [[nodiscard]] std::string certificate() const { return folder_ / "certificate"; }
    [[nodiscard]] int connections() const;
    [[nodiscard]] int requests() const;

    // Requests that carried the password. A real BMC logs each.
    [[nodiscard]] int logins() const;
    [[nodiscard]] int open_sessions() const;
    // As `openssl` computes it, in the form of redfish.pinned_key.
    [[nodiscard]] std::string key_hash() const;

    void offer_sessions(bool offered);
    void end_sessions();
    // For the paths that have no page of their own.
    void serve_others(std::function<Reply(const std::string& path)> reply);
    void serve(const std::string& path, std::function<Reply()> reply);
    void put(const std::string& path, const std::string& json);

private:
    struct State;
    Scratch folder_;
    std::unique_ptr<State> state_;
};

}  // namespace sjoule::test
