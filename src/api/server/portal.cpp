#include "api/server/portal.hpp"

#include <fmt/core.h>

#include <cctype>

#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/identity.hpp"
#include "core/system/local_zone.hpp"
#include "output/html/assets.hpp"

namespace sjoule {
namespace {

constexpr const char* secret_header = "X-Sjoule-Secret";
constexpr const char* content_policy =
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'self'";

// A browser sends a host's cookies to all of its ports, and one may have tunnels to several hubs.
std::string cookie_name(const PortalSettings& portal) { return fmt::format("sjoule_{}", portal.port); }

std::string session_in(const HttpRequest& request, const PortalSettings& portal) {
    const std::string cookies = request.header("Cookie");
    const std::string start = cookie_name(portal) + "=";
    for (const std::string_view cookie : split(cookies, ';')) {
        if (trim(cookie).starts_with(start)) return std::string{trim(cookie).substr(start.size())};
    }
    return {};
}

std::string base_of(const PortalSettings& portal) {
    const std::string address = portal_address(portal);
    return address.substr(std::min(address.find('/', address.find("//") + 2), address.size()));
}

std::optional<HttpReply> asset_at(std::string_view path) {
    const auto asset = [](std::string_view text, std::string_view type) {
        return HttpReply{ok, std::string{text}, type, {{"Cache-Control", "max-age=600"}}};
    };
    if (path == "/assets/style.css") return asset(assets::style_sheet, "text/css; charset=utf-8");
    if (path == "/assets/charts.js") return asset(assets::chart_script, "text/javascript; charset=utf-8");
    if (path == "/assets/dygraph.js") return asset(assets::dygraphs, "text/javascript; charset=utf-8");
    return std::nullopt;
}

HttpReply refusal_page(const Visit& visit, Refusal refusal) {
    if (visit.path.starts_with("/api/")) return refuse(refusal);
    const std::map<unsigned, const char*> titles{
        {unauthorized, "Sign in"}, {forbidden, "Not yours to see"}, {not_found, "Not found"}};
    const auto title = titles.find(refusal.status);
    refusal.message[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(refusal.message[0])));
    return {refusal.status,
            message_page(visit, title != titles.end() ? title->second : "That did not work", refusal.message),
            html_type};
}

HttpReply redirect(const std::string& to) { return {see_other, "", html_type, {{"Location", to}}}; }

}  // namespace

Portal::Portal(const Settings& settings, Lookup& lookup, Api& api, PolicyApi& policy, SignIns& sign_ins,
               Secret proxy_secret)
    : settings_{settings},
      lookup_{lookup},
      api_{api},
      policy_{policy},
      sign_ins_{sign_ins},
      proxy_secret_{std::move(proxy_secret)},
      base_{base_of(settings.portal)},
      zone_{local_time_zone()} {}

HttpReply Portal::handle(HttpRequest request) {
    // A proxy may pass on its prefix, or take it off.
    if (request.path == base_ || request.path.starts_with(base_ + "/")) request.path.erase(0, base_.size());
    Visit visit;
    visit.base = base_;
    visit.place = settings_.site.name.empty() ? settings_.slurm.cluster : settings_.site.name;
    visit.zone = zone_;
    visit.path = request.path;
    visit.arguments = request.query;
    HttpReply reply = answer(request, visit);
    reply.headers["Content-Security-Policy"] = content_policy;
    reply.headers["Referrer-Policy"] = "no-referrer";
    return reply;
}

HttpReply Portal::answer(const HttpRequest& request, Visit& visit) {
    if (request.path == "/sign-out" && !request.body.empty()) {
        sign_ins_.end(session_in(request, settings_.portal));
        return {ok,
                message_page(visit, "Signed out", "To come back, run sjoule web again."),
                html_type,
                {{"Set-Cookie", cookie("", 0s)}}};
    }
    if (!request.body.empty()) return refusal_page(visit, {wrong_method, "the portal only reads."});
    if (auto asset = asset_at(request.path)) return std::move(*asset);
    if (request.path == "/sign-in") return sign_in(request, visit);

    const auto uid = identify(request, visit);
    if (!uid) return refusal_page(visit, uid.error());
    const Viewer viewer = lookup_.viewer_of(*uid);
    visit.login = viewer.name();
    visit.admin = viewer.admin;
    visit.sees_others = viewer.sees_others();
    if (request.path.starts_with("/api/")) return api_.read(request, viewer);
    if (request.path.size() <= 1) return redirect(base_ + "/jobs");
    auto page = api_.allowances().admit(viewer.uid, Allowances::Kind::totals).and_then([&](const Allowances::Place&) {
        return view_page(visit, viewer, lookup_, policy_);
    });
    return page ? std::move(*page) : refusal_page(visit, page.error());
}

HttpReply Portal::sign_in(const HttpRequest& request, const Visit& visit) {
    const auto entry = sign_ins_.follow_link(request.argument("token").value_or(""), mono_now());
    if (!entry)
        return refusal_page(visit,
                            {unauthorized, "this link has expired, or has been used. Run sjoule web for a new one."});
    HttpReply reply = redirect(base_ + HttpRequest{entry->path, {}}.target());
    reply.headers["Set-Cookie"] = cookie(entry->session, settings_.portal.session_lifetime);
    return reply;
}

Answered<std::uint32_t> Portal::identify(const HttpRequest& request, Visit& visit) {
    const PortalSettings& portal = settings_.portal;
    if (const std::string secret = request.header(secret_header); !secret.empty()) {
        if (!proxy_secret_.matches(secret))
            return refused(unauthorized,
                           "the proxy's secret is not the one in portal.proxy_secret_file. Tell an admin.");
        const std::string login = request.header(portal.user_header);
        if (const auto uid = uid_of(login)) return *uid;
        return refused(forbidden,
                       fmt::format("the proxy's {} names '{}', who has no login on the hub's host. Tell an admin.",
                                   portal.user_header, login.substr(0, 64)));
    }
    const auto uid = sign_ins_.user_of(session_in(request, portal), mono_now());
    if (!uid) return refused(unauthorized, "run sjoule web on the cluster, and open the link that it prints.");
    visit.can_sign_out = true;
    return *uid;
}

// Lax, since a link is followed from a terminal or another site, and Strict would then withhold it.
std::string Portal::cookie(std::string_view session, std::chrono::seconds lifetime) const {
    return fmt::format("{}={}; Path={}/; Max-Age={}; HttpOnly; SameSite=Lax{}", cookie_name(settings_.portal), session,
                       base_, lifetime.count(), settings_.portal.url.empty() ? "" : "; Secure");
}

}  // namespace sjoule
