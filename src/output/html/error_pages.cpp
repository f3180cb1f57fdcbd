#include "output/html/error_pages.hpp"

#include <cctype>

#include "output/html/page.hpp"

namespace sjoule {
namespace {

Html ways_on(const Visit& visit, unsigned http_status) {
    Html links;
    if (http_status == 429 || http_status >= 500) links += visit.link("Try again", visit.path, visit.arguments);
    if (visit.login.empty()) return links;
    // A run is named by its arguments, so its page is nothing without them.
    const bool is_run = visit.path.starts_with("/workflows/");
    if ((http_status == 400 || http_status == 404) && !visit.arguments.empty() && !is_run)
        links += visit.link("Open this page without its options", visit.path);
    if (is_run) links += visit.link("Go to the workflows", "/workflows");
    if (visit.path.starts_with("/projects/")) links += visit.link("Go to the projects", "/projects");
    return links + visit.link("Go to my jobs", "/jobs");
}

}  // namespace

std::string error_page(const Visit& visit, unsigned http_status, std::string message) {
    const std::map<unsigned, const char*> titles{{401, "Sign in"}, {403, "Not yours to see"}, {404, "Not found"}};
    const auto known = titles.find(http_status);
    const char* title = known != titles.end() ? known->second : "That did not work";
    if (!message.empty()) message[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(message[0])));
    const Html links = ways_on(visit, http_status);
    return portal_page(visit, title,
                       page_heading(title, message) + (links.empty() ? "" : element("p", "links", links)));
}

std::string sign_in_page(const Visit& visit, std::string_view cookie) {
    return portal_page(
        visit, "Sign in",
        page_heading("Sign in", format_html("Run <code>sjoule web</code> on the cluster, and open the link that it "
                                            "prints in this browser. It will bring you back to this page.")) +
            format_html("<script id=\"wanted\" type=\"module\" src=\"{}\" data-cookie=\"{}\"></script>\n",
                        visit.address("/assets/sign_in.js"), cookie));
}

std::string used_link_page(const Visit& visit) {
    constexpr const char* title = "You are already signed in";
    return portal_page(visit, title,
                       page_heading(title, "This link has expired, or has been used. You are still signed in as " +
                                               visit.login + ".") +
                           element("p", "links", visit.link("Go to my jobs", "/jobs")));
}

}  // namespace sjoule
