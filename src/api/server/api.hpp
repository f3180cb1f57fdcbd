#pragma once

#include "api/server/routes.hpp"

namespace sjoule {

// Serves the table of routes. It is called from many threads.
class Api {
public:
    Api(const Settings& settings, QueryService& queries, WriteQueue& writer, PolicyApi& policy, SignIns& sign_ins,
        Metrics& metrics, Secret metrics_token);

    // Answers a request that came to the API's port.
    HttpReply handle(const HttpRequest& request);

    // Finds the route, checks its access and its limits, and calls its handler. Each port has its own way to
    // `authenticate` a user, which is called only if the route needs one.
    HttpResult<HttpReply> dispatch(Port port, const HttpRequest& request, const Visit& visit,
                                   const std::function<HttpResult<Viewer>()>& authenticate);

private:
    [[nodiscard]] HttpResult<Viewer> munge_user(const HttpRequest& request) const;
    [[nodiscard]] std::optional<HttpReply> check_metrics_token(const HttpRequest& request) const;

    HubServices hub_;
    Signer signer_;
    Secret metrics_token_;
    RequestLimiter limiter_;
};

}  // namespace sjoule
