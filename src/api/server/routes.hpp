#pragma once

#include <span>

#include "api/server/handlers.hpp"
#include "api/server/request_limiter.hpp"

namespace sjoule {

enum class HttpMethod : std::uint8_t { get, post, any };

// A caller on the API's port is known by a MUNGE credential, and one on the portal's by a session or a proxy.
enum class Port : std::uint8_t { api, portal, both };

// A route for any user must itself leave out the jobs that the user may not see.
enum class Role : std::uint8_t { anonymous, metrics_token, user, admin };

struct RouteAccess {
    Role role;
    const char* denial;  // What a user is told who is not an admin.
};

struct Route {
    // No member has a default, so a row that leaves out its access or cost does not compile.
    constexpr Route(HttpMethod its_method, std::string_view its_pattern, Port its_port, RouteAccess its_access,
                    Cost its_cost, RouteHandler* its_handler)
        : method{its_method},
          pattern{its_pattern},
          port{its_port},
          access{its_access},
          cost{its_cost},
          handler{its_handler} {}

    HttpMethod method;
    // It may have one parameter: "ID" matches one segment of the path, and "*" matches any text.
    std::string_view pattern;
    Port port;
    RouteAccess access;
    Cost cost;
    RouteHandler* handler;
};

// Every route of the hub. The first that matches a request serves it.
std::span<const Route> all_routes();

struct RouteMatch {
    const Route& route;
    std::string_view parameter;
};

// A request that matches no route gets one that answers 404 or 405.
RouteMatch find_route(Port port, const HttpRequest& request);

}  // namespace sjoule
