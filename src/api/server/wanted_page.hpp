#pragma once

#include <chrono>

#include "api/http/http.hpp"

// The page that someone asked for while signed out, to which signing in then leads.
namespace sjoule {

// Time enough to log in to the cluster and run `sjoule web`.
constexpr std::chrono::minutes wanted_page_kept_for{30};

// Whether a person opened it, as opposed to a script or another site's page, and its address can be kept.
bool is_page_to_return_to(const HttpRequest& request);

// Where a link that leads to `link_path` ends. `wanted` comes from a cookie, which any other service on the same host
// can set, so it is used only if it is an address inside the portal.
std::string landing_page(const std::string& link_path, std::string_view wanted);

}  // namespace sjoule
