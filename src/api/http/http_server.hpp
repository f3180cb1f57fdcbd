#pragma once

#include <functional>
#include <memory>

#include "api/http/http.hpp"

struct MHD_Daemon;

namespace sjoule {

// Serves GET and POST requests, each on a thread of its own, up to a limit.
class HttpServer {
public:
    using Handler = std::function<HttpReply(const HttpRequest&)>;

    struct State;

    explicit HttpServer(Handler handler);
    HttpServer(const HttpServer&) = delete;
    HttpServer& operator=(const HttpServer&) = delete;
    ~HttpServer();

    // The port that it got, which is the one asked for unless that is 0. The address is numeric.
    Result<int> listen(const std::string& address, int port);

private:
    std::unique_ptr<State> state_;
    MHD_Daemon* daemon_ = nullptr;
};

bool is_loopback(const std::string& address);

}  // namespace sjoule
