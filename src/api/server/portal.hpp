#pragma once

#include "api/server/api.hpp"
#include "api/server/page_arguments.hpp"

namespace sjoule {

// The listener for browsers. It authenticates them, and shows errors as pages. It is called from many threads.
class Portal {
public:
    Portal(const Settings& settings, QueryService& queries, Api& api, SignIns& sign_ins, Secret proxy_secret);

    HttpReply handle(HttpRequest request);

private:
    HttpResult<std::uint32_t> identify(const HttpRequest& request, Visit& visit);

    const Settings& settings_;
    QueryService& queries_;
    Api& api_;
    SignIns& sign_ins_;
    Secret proxy_secret_;
    std::string base_;
    TimeZone zone_;
};

// For the handlers of pages.
HttpReply page_reply(std::string page);

}  // namespace sjoule
