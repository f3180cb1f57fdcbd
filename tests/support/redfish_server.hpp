#pragma once

#include <functional>
#include <memory>
#include <string>

#include "support/scratch.hpp"

namespace sjoule::test {

// Serves pages over TLS on a free loopback port, with a self-signed certificate, to "sjoule" with `password`.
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

    void serve(const std::string& path, std::function<Reply()> reply);
    void put(const std::string& path, const std::string& json);

private:
    struct State;
    Scratch folder_;
    std::unique_ptr<State> state_;
};

}  // namespace sjoule::test
