#pragma once

#include <functional>

#include "measure/sensors/bmc.hpp"

namespace sjoule::redfish {

// "https://host:port" in one spelling, so that two can be compared. Empty for another scheme or a URL with a login.
std::optional<std::string> origin_of(std::string_view url);

struct Page {
    std::string path;  // After redirects.
    std::string json;
};

// Asks one host, over one verified connection, and no other. It logs in once, since BMCs log every login, and a
// request with a password counts as one.
class Client {
public:
    // Null if libcurl cannot be loaded, or cannot verify the BMC as the settings ask.
    static std::unique_ptr<Client> create(std::string origin, const RedfishSettings& settings);
    Client(const Client&) = delete;
    Client& operator=(const Client&) = delete;
    ~Client();

    void use_password(const std::string& password);
    // Empty if the BMC has no such page.
    BmcResult<std::optional<Page>> get(const std::string& link);
    // "the BMC at https://node1-bmc"
    [[nodiscard]] std::string subject() const { return "the BMC at " + origin_; }

    std::function<void(const Page&)> on_page;

private:
    struct Curl;
    struct Reply;
    Client(std::string origin, std::string user, std::unique_ptr<Curl> curl);
    [[nodiscard]] std::optional<std::string> path_of(std::string_view link) const;
    BmcResult<Reply> send(const char* method, const std::string& path, const std::string& body = "");
    BmcResult<Reply> get_logged_in(const std::string& path);
    BmcResult<> log_in();
    void log_out();

    std::string origin_;
    std::string user_;
    std::string password_;
    std::unique_ptr<Curl> curl_;
    std::string token_;
    std::string session_path_;
    MonoTime next_login_;  // Until then, each request carries the password.
};

}  // namespace sjoule::redfish
