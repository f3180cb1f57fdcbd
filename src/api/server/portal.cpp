#include "api/server/portal.hpp"

#include <fmt/core.h>

#include "api/server/wanted_page.hpp"
#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/identity.hpp"
#include "core/system/local_zone.hpp"
#include "output/html/error_pages.hpp"

namespace sjoule {
namespace {

constexpr std::string_view html_type = "text/html; charset=utf-8";
constexpr const char* secret_header = "X-Sjoule-Secret";
constexpr const char* content_policy =
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'self'";

// A browser sends a host's cookies to all of its ports, and one may have tunnels to several hubs.
std::string cookie_name(const PortalSettings& portal) { return fmt::format("sjoule_{}", portal.port); }

std::string wanted_cookie_name(const PortalSettings& portal) { return cookie_name(portal) + "_page"; }

std::string cookie_in(const HttpRequest& request, const std::string& name) {
    const std::string cookies = request.header("Cookie");
    const std::string start = name + "=";
    for (const std::string_view cookie : split(cookies, ';')) {
        if (trim(cookie).starts_with(start)) return std::string{trim(cookie).substr(start.size())};
    }
    return {};
}

std::string session_in(const HttpRequest& request, const PortalSettings& portal) {
    return cookie_in(request, cookie_name(portal));
}

std::string base_of(const PortalSettings& portal) {
    const std::string address = portal_address(portal);
    return address.substr(std::min(address.find('/', address.find("//") + 2), address.size()));
}

// It is Lax, since a link is followed from a terminal or another site, and Strict would then withhold the cookie.
std::string session_cookie(const PortalSettings& portal, std::string_view session, std::chrono::seconds lifetime) {
    return fmt::format("{}={}; Path={}/; Max-Age={}; HttpOnly; SameSite=Lax{}", cookie_name(portal), session,
                       base_of(portal), lifetime.count(), portal.url.empty() ? "" : "; Secure");
}

// It is not HttpOnly, since only a script can add the zoom, which a browser never sends.
std::string wanted_cookie(const PortalSettings& portal, std::string_view page, std::chrono::seconds lifetime) {
    return fmt::format("{}={}; Path={}/; Max-Age={}; SameSite=Lax{}", wanted_cookie_name(portal), page, base_of(portal),
                       lifetime.count(), portal.url.empty() ? "" : "; Secure");
}

HttpReply error_as_page(const Visit& visit, const HttpError& error) {
    if (visit.path.starts_with("/api/") || visit.path.starts_with("/now/")) return error_reply(error);
    if (error.status == unauthorized && visit.path == "/sign-in" && !visit.login.empty())
        return page_reply(used_link_page(visit));
    return {error.status, error_page(visit, error.status, error.message), html_type};
}

// The browser keeps the address, so that the link from `sjoule web` can lead back to it.
HttpReply ask_to_sign_in(const Visit& visit, const HttpRequest& request, const PortalSettings& portal) {
    const std::string cookie = wanted_cookie(portal, request.target(), wanted_page_kept_for);
    return {unauthorized, sign_in_page(visit, cookie), html_type, {{"Set-Cookie", cookie}}};
}

HttpReply redirect(const std::string& to) { return {see_other, "", html_type, {{"Location", to}}}; }

}  // namespace

HttpReply page_reply(std::string page) { return {ok, std::move(page), html_type}; }

Portal::Portal(const Settings& settings, QueryService& queries, Api& api, SignIns& sign_ins, Secret proxy_secret)
    : settings_{settings},
      queries_{queries},
      api_{api},
      sign_ins_{sign_ins},
      proxy_secret_{std::move(proxy_secret)},
      base_{base_of(settings.portal)},
      zone_{local_time_zone()} {}

HttpReply Portal::handle(HttpRequest request) {
    // A proxy may pass on its prefix, or take it off.
    if (request.path == base_ || request.path.starts_with(base_ + "/")) request.path.erase(0, base_.size());
    while (request.path.ends_with('/')) request.path.pop_back();
    if (request.path.empty()) request.path = "/";
    Visit visit;
    visit.base = base_;
    visit.place = settings_.site.name.empty() ? settings_.slurm.cluster : settings_.site.name;
    visit.zone = zone_;
    visit.path = request.path;
    visit.arguments = request.query;
    visit.now = wall_now();
    const auto authenticate = [&] {
        return identify(request, visit).map([&](std::uint32_t uid) {
            Viewer viewer = queries_.viewer_of(uid);
            visit.login = viewer.name();
            visit.admin = viewer.admin;
            visit.sees_others = viewer.sees_others();
            return viewer;
        });
    };
    auto answer = api_.dispatch(Port::portal, request, visit, authenticate);
    // A route for anyone has not asked who is there, and the navigation of its error page depends on that.
    if (!answer && visit.login.empty()) std::ignore = authenticate();
    const PortalSettings& portal = settings_.portal;
    HttpReply reply;
    if (answer) {
        reply = std::move(*answer);
    } else if (answer.error().status == unauthorized && request.header(secret_header).empty() &&
               is_page_to_return_to(request)) {
        reply = ask_to_sign_in(visit, request, portal);
    } else {
        reply = error_as_page(visit, answer.error());
    }
    if (!visit.login.empty() && !cookie_in(request, wanted_cookie_name(portal)).empty())
        reply.headers.emplace("Set-Cookie", wanted_cookie(portal, "", 0s));
    reply.headers["Content-Security-Policy"] = content_policy;
    reply.headers["Referrer-Policy"] = "no-referrer";
    return reply;
}

HttpResult<std::uint32_t> Portal::identify(const HttpRequest& request, Visit& visit) {
    const PortalSettings& portal = settings_.portal;
    if (const std::string secret = request.header(secret_header); !secret.empty()) {
        if (!proxy_secret_.matches(secret))
            return http_error(unauthorized,
                              "the proxy's secret is not the one in portal.proxy_secret_file. Tell an admin.");
        const std::string login = request.header(portal.user_header);
        if (login.empty()) {
            return http_error(forbidden, fmt::format("the proxy did not say in {} who you are. Tell an admin that it "
                                                     "must sign users in before it passes them on.",
                                                     portal.user_header));
        }
        if (const auto uid = uid_of(login)) return *uid;
        return http_error(forbidden,
                          fmt::format("the proxy's {} names '{}', who has no login on the hub's host. Tell an admin.",
                                      portal.user_header, login.substr(0, 64)));
    }
    const auto uid = sign_ins_.user_of(session_in(request, portal), mono_now());
    if (!uid) return http_error(unauthorized, "run sjoule web on the cluster, and open the link that it prints.");
    visit.can_sign_out = true;
    return *uid;
}

HttpResult<HttpReply> sign_in(const RequestContext& request) {
    const PortalSettings& portal = request.hub.settings.portal;
    const auto entry = request.hub.sign_ins.follow_link(request.http.argument("token").value_or(""), mono_now());
    if (!entry)
        return http_error(unauthorized, "this link has expired, or has been used. Run sjoule web for a new one.");
    const std::string wanted = cookie_in(request.http, wanted_cookie_name(portal));
    HttpReply reply = redirect(request.visit.base + landing_page(entry->path, wanted));
    reply.headers["Set-Cookie"] = session_cookie(portal, entry->session, portal.session_lifetime);
    return reply;
}

HttpResult<HttpReply> sign_out(const RequestContext& request) {
    const PortalSettings& portal = request.hub.settings.portal;
    request.hub.sign_ins.end(session_in(request.http, portal));
    HttpReply reply = page_reply(message_page(request.visit, "Signed out", "To come back, run sjoule web again."));
    reply.headers["Set-Cookie"] = session_cookie(portal, "", 0s);
    return reply;
}

HttpResult<HttpReply> view_home(const RequestContext& request) { return redirect(request.visit.base + "/jobs"); }

}  // namespace sjoule
