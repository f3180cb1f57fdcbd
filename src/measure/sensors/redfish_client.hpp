#pragma once

#include "measure/sensors/bmc.hpp"

namespace sjoule::redfish {

// "https://host:port" in one spelling, so that two can be compared. Empty for another scheme or a URL with a login.
std::optional<std::string> origin_of(std::string_view url);

struct Page {
    std::string path;  // After redirects.
    std::string json;
};

// Asks one host, over one verified connection, and no other.
class Client {
public:
    // Null if libcurl cannot be loaded.
    static std::unique_ptr<Client> create(std::string origin, const RedfishSettings& settings);
    Client(const Client&) = delete;
    Client& operator=(const Client&) = delete;
    ~Client();

    void use_password(const std::string& password);
    // Empty if the BMC has no such page.
    BmcResult<std::optional<Page>> get(const std::string& link);
    // "the BMC at https://node1-bmc"
    [[nodiscard]] std::string subject() const { return "the BMC at " + origin_; }

private:
    struct Curl;
    Client(std::string origin, std::unique_ptr<Curl> curl);
    [[nodiscard]] std::optional<std::string> path_of(std::string_view link) const;

    std::string origin_;
    std::unique_ptr<Curl> curl_;
};

}  // namespace sjoule::redfish
