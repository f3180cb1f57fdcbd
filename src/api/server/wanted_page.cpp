#include "api/server/wanted_page.hpp"

#include <algorithm>

#include "core/model/text.hpp"

namespace sjoule {
namespace {

// Browsers drop a cookie of over 4,096 bytes.
constexpr std::size_t longest_wanted_page = 3000;

std::string_view path_part(std::string_view address) { return address.substr(0, address.find_first_of("?#")); }

// It must be spelled as HttpRequest::target() spells it, which leaves no backslash, space or control character. Two
// slashes could name another host, and a segment of dots could leave the portal's prefix.
bool is_page_of_portal(std::string_view address) {
    if (address.size() > longest_wanted_page || percent_encoded(address, "/-._~%?&=#") != address) return false;
    const std::string path = lower_case(path_part(address));
    const auto has = [&](const char* piece) { return path.find(piece) != std::string::npos; };
    const auto is_under = [&](const char* start) { return path.starts_with(start); };
    return path.starts_with('/') && std::ranges::none_of(std::array{"//", "/.", "%2e", "%2f", "%5c"}, has) &&
           std::ranges::none_of(std::array{"/sign-", "/api/", "/now/", "/assets/"}, is_under);
}

}  // namespace

bool is_page_to_return_to(const HttpRequest& request) {
    const std::string destination = request.header("Sec-Fetch-Dest");
    return request.body.empty() && (destination.empty() || destination == "document") &&
           is_page_of_portal(request.target());
}

std::string landing_page(const std::string& link_path, std::string_view wanted) {
    std::string own = HttpRequest{link_path, {}}.target();
    // `sjoule web -j` names the page itself.
    const bool is_free = own == "/jobs" || own == path_part(wanted);
    return is_free && is_page_of_portal(wanted) ? std::string{wanted} : own;
}

}  // namespace sjoule
