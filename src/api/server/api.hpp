#pragma once

#include "api/server/request_limiter.hpp"
#include "api/server/metrics.hpp"
#include "api/server/policy_api.hpp"
#include "api/server/sign_in.hpp"

namespace sjoule {

// The routes for programs. It is called from many threads.
class Api {
public:
    Api(const Settings& settings, Lookup& lookup, Writer& writer, PolicyApi& policy, SignIns& sign_ins,
        Metrics& metrics, Secret metrics_token);

    // For a request with a MUNGE credential, or Prometheus's token.
    HttpReply handle(const HttpRequest& request);
    // The routes that change nothing, for a viewer who is already known.
    HttpReply read(const HttpRequest& request, const Viewer& viewer);
    Allowances& allowances() { return allowances_; }

private:
    HttpReply admit(const HttpRequest& request);
    HttpReply metrics();
    HttpReply make_link(const HttpRequest& http, const Viewer& viewer);
    Answered<HttpReply> route(const HttpRequest& request, const Viewer& viewer);
    Answered<HttpReply> job(std::string_view rest_of_path, const HttpRequest& http, const Viewer& viewer);
    Answered<HttpReply> load(const HttpRequest& http, const Viewer& viewer);
    Answered<HttpReply> nodes(const HttpRequest& http, const Viewer& viewer);

    const Settings& settings_;
    Signer signer_;
    Lookup& lookup_;
    Writer& writer_;
    PolicyApi& policy_;
    SignIns& sign_ins_;
    Metrics& metrics_;
    Secret metrics_token_;
    Allowances allowances_;
};

}  // namespace sjoule
