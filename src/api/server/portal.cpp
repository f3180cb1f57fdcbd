#include "api/server/portal.hpp"

#include <fmt/core.h>

#include <cctype>

#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/identity.hpp"
#include "core/system/local_zone.hpp"
#include "jobs/merge/answers.hpp"
#include "jobs/timeline/timeline.hpp"
#include "output/html/portal_page.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_wasters_shown = 10;
constexpr std::string_view html_type = "text/html; charset=utf-8";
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

// It is Lax, since a link is followed from a terminal or another site, and Strict would then withhold the cookie.
std::string session_cookie(const PortalSettings& portal, std::string_view session, std::chrono::seconds lifetime) {
    return fmt::format("{}={}; Path={}/; Max-Age={}; HttpOnly; SameSite=Lax{}", cookie_name(portal), session,
                       base_of(portal), lifetime.count(), portal.url.empty() ? "" : "; Secure");
}

HttpReply error_page(const Visit& visit, HttpError error) {
    if (visit.path.starts_with("/api/")) return error_reply(error);
    const std::map<unsigned, const char*> titles{
        {unauthorized, "Sign in"}, {forbidden, "Not yours to see"}, {not_found, "Not found"}};
    const auto title = titles.find(error.status);
    error.message[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(error.message[0])));
    return {error.status,
            message_page(visit, title != titles.end() ? title->second : "That did not work", error.message), html_type};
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
    auto answer = api_.dispatch(Port::portal, request, visit, [&] {
        return identify(request, visit).map([&](std::uint32_t uid) {
            Viewer viewer = queries_.viewer_of(uid);
            visit.login = viewer.name();
            visit.admin = viewer.admin;
            visit.sees_others = viewer.sees_others();
            return viewer;
        });
    });
    HttpReply reply = answer ? std::move(*answer) : error_page(visit, answer.error());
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
    HttpReply reply = redirect(request.visit.base + HttpRequest{entry->path, {}}.target());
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

HttpResult<HttpReply> view_cluster(const RequestContext& request) {
    const Visit& visit = request.visit;
    const Viewer& viewer = request.viewer;
    QueryService& queries = request.hub.queries;
    const WallTime now = wall_now();
    ClusterView view;
    const auto gather = [&](const JobSource& source, const StoreReader& store) {
        view.day = timeline_of(store.cluster_quarters(quarter_of(now - 24h), queries.settled_until()));
        JobListing running{JobOrder::waste, most_wasters_shown, false};
        scan_running(source, [&](const JobSummary& job) {
            running.add(job);
            view.running.add(job);
        });
        view.wasting_now = std::move(running).finish();
        HistoryQuery today;
        today.filter.period.since = now - 24h;
        today.order = JobOrder::waste;
        today.most_jobs = most_wasters_shown;
        view.wasting_today = list_jobs(source, today, viewer);
    };
    return page_number(visit)
        .map([&](std::size_t page) { view.page = page; })
        .and_then([&] { return queries.scan(gather); })
        .and_then([&] { return queries.latest_ledgers(); })
        .and_then([&](std::vector<NodeLedger> lately) {
            view.lately = std::move(lately);
            return queries.ledgers(now - 24h, now);
        })
        .map([&](std::vector<NodeLedger> ledgers) {
            view.ledgers = std::move(ledgers);
            return page_reply(cluster_page(visit, view));
        });
}

HttpResult<HttpReply> view_policy(const RequestContext& request) {
    HttpRequest question{"", {{"limit", "50"}}};
    if (const auto after = request.http.argument("after")) question.query["after"] = *after;
    return request.hub.policy.status().and_then([&](const PolicyStatus& status) {
        return request.hub.policy.log(question, request.viewer).map([&](const PolicyLogPage& log) {
            return page_reply(policy_page(request.visit, status, log));
        });
    });
}

}  // namespace sjoule
