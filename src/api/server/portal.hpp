#pragma once

#include "api/server/api.hpp"
#include "output/html/portal_page.hpp"

namespace sjoule {

// The listener for browsers: it finds out who is asking, and lets them read. It is called from many threads.
class Portal {
public:
    Portal(const Settings& settings, Lookup& lookup, Api& api, PolicyApi& policy, SignIns& sign_ins,
           Secret proxy_secret);

    HttpReply handle(HttpRequest request);

private:
    HttpReply answer(const HttpRequest& request, Visit& visit);
    HttpReply sign_in(const HttpRequest& request, const Visit& visit);
    Answered<std::uint32_t> identify(const HttpRequest& request, Visit& visit);
    [[nodiscard]] std::string cookie(std::string_view session, std::chrono::seconds lifetime) const;

    const Settings& settings_;
    Lookup& lookup_;
    Api& api_;
    PolicyApi& policy_;
    SignIns& sign_ins_;
    Secret proxy_secret_;
    std::string base_;
    TimeZone zone_;
};

// The page at the visit's path.
Answered<HttpReply> view_page(const Visit& visit, const Viewer& viewer, Lookup& lookup, PolicyApi& policy);

constexpr std::string_view html_type = "text/html; charset=utf-8";

}  // namespace sjoule
