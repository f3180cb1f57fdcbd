#include "api/server/api.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "api/json/nodes_json.hpp"
#include "core/model/hostlist.hpp"
#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"
#include "core/system/clock.hpp"
#include "output/html/assets.hpp"
#include "output/html/portal_page.hpp"
#include "output/text/prometheus.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_loads_on_a_page = 100;

HttpResult<NodePage> page_in(const HttpRequest& http) {
    const auto limit = parse_integer<std::uint32_t>(http.argument("limit").value_or("0"));
    if (!limit) return http_error(bad_request, "limit must be a whole number");
    return NodePage{http.argument("after").value_or(""), *limit};
}

// A relative reference, so that it holds behind a proxy too.
HttpReply page_of(const auto& rows, const HttpRequest& http, const std::string& next) {
    HttpReply reply{ok, render_json(rows)};
    HttpRequest following{"", http.query};
    following.query["after"] = next;
    if (!next.empty()) reply.headers["Link"] = fmt::format(R"(<{}>; rel="next")", following.target());
    return reply;
}

HttpResult<JobRequest> job_in(const RequestContext& request) {
    return parse_job_route(request.parameter, request.http.query).map_error([](const Error& error) {
        return HttpError{bad_request, error.message};
    });
}

}  // namespace

Api::Api(const Settings& settings, QueryService& queries, WriteQueue& writer, PolicyApi& policy, SignIns& sign_ins,
         Metrics& metrics, Secret metrics_token)
    : hub_{settings, queries, writer, policy, sign_ins, metrics},
      signer_{settings.munge_socket},
      metrics_token_{std::move(metrics_token)} {}

HttpReply Api::handle(const HttpRequest& request) {
    auto answer = dispatch(Port::api, request, {}, [&] { return munge_user(request); });
    HttpReply reply = answer ? std::move(*answer) : error_reply(answer.error());
    hub_.metrics.count_reply(reply.status);
    if (const std::string authorization = request.header("Authorization");
        authorization.starts_with(authorization_scheme)) {
        if (auto signature = signer_.sign(reply_purpose, signed_content_of(reply, authorization)))
            reply.headers[reply_signature_header] = std::move(*signature);
    }
    return reply;
}

HttpResult<HttpReply> Api::dispatch(Port port, const HttpRequest& request, const Visit& visit,
                                    const std::function<HttpResult<Viewer>()>& authenticate) {
    const auto [route, parameter] = find_route(port, request);
    const Role role = route.access.role;
    if (role == Role::metrics_token) {
        if (auto denial = check_metrics_token(request)) return std::move(*denial);
    }
    // The default uid is root's, so a caller who is no user gets the one uid that cannot own a job.
    const HttpResult<Viewer> viewer = role == Role::anonymous || role == Role::metrics_token
                                          ? Viewer{std::numeric_limits<std::uint32_t>::max(), false, {}}
                                          : authenticate();
    if (!viewer) return tl::unexpected{viewer.error()};
    const auto permit = limiter_.acquire(viewer->uid, route.cost);
    if (!permit) return tl::unexpected{permit.error()};
    if (role == Role::admin && !viewer->admin) return http_error(forbidden, route.access.denial);
    return route.handler({hub_, request, parameter, *viewer, visit});
}

HttpResult<Viewer> Api::munge_user(const HttpRequest& request) const {
    const std::string authorization = request.header("Authorization");
    const auto uid = authorization.starts_with(authorization_scheme)
                         ? signer_.verify(authorization.substr(authorization_scheme.size()), request.purpose(),
                                          request.signed_content())
                         : fail("the request has no MUNGE credential");
    if (!uid) return http_error(unauthorized, "the hub cannot tell who you are: " + uid.error().message);
    return hub_.queries.viewer_of(*uid);
}

std::optional<HttpReply> Api::check_metrics_token(const HttpRequest& request) const {
    constexpr std::string_view scheme = "bearer ";
    if (!metrics_token_.is_set()) return error_reply({forbidden, "metrics are off until metrics.token_file is set."});
    const std::string authorization = request.header("Authorization");
    if (lower_case(authorization).starts_with(scheme) && metrics_token_.matches(authorization.substr(scheme.size())))
        return std::nullopt;
    HttpReply reply =
        error_reply({unauthorized, "send the token in metrics.token_file as: Authorization: Bearer TOKEN"});
    reply.headers["WWW-Authenticate"] = "Bearer";
    return reply;
}

HttpResult<HttpReply> get_metrics(const RequestContext& request) {
    return request.hub.metrics.text().map(
        [](std::string text) { return HttpReply{ok, std::move(text), prometheus_content_type}; });
}

HttpResult<HttpReply> get_health(const RequestContext& request) {
    return as_json(findings_table(request.hub.queries.examine(request.viewer)));
}

HttpResult<HttpReply> get_agents(const RequestContext& request) {
    return request.hub.queries.connected_nodes().map([](const std::vector<std::string>& nodes) {
        Table table{{"node"}, {}};
        for (const std::string& node : nodes) table.rows.push_back({node});
        return as_json(table);
    });
}

HttpResult<HttpReply> get_job_schema(const RequestContext&) {
    return HttpReply{ok, std::string{assets::job_json_schema}, "application/schema+json"};
}

HttpResult<HttpReply> post_sign_in_link(const RequestContext& request) {
    const PortalSettings& portal = request.hub.settings.portal;
    if (!portal.enabled)
        return http_error(forbidden,
                          "this site has turned the portal off. For a job's page: jobgraph -j JOB --format html");
    const auto job = request.http.argument("job");
    const auto id = parse_job_id(job.value_or(""));
    if (job && !id) return http_error(bad_request, not_a_job_id);
    const std::string token =
        request.hub.sign_ins.make_link(request.viewer.uid, id ? "/jobs/" + to_string(*id) : "/jobs", mono_now());
    return as_json(Table{
        {"url", "expires"},
        {{portal_address(portal) + "/sign-in?token=" + token, format_timestamp(wall_now() + portal.link_lifetime)}}});
}

HttpResult<HttpReply> get_job(const RequestContext& request) {
    const auto wanted = job_in(request);
    if (!wanted) return tl::unexpected{wanted.error()};
    // No person reads the answer at a job's end, and the indentation is a third of a large job's JSON.
    return request.hub.queries.job(*wanted, request.viewer).map([&](const Job& job) {
        return wanted->ending ? HttpReply{ok, render_json_line(job)} : as_json(job);
    });
}

HttpResult<HttpReply> get_graph(const RequestContext& request) {
    return job_in(request)
        .and_then([&](const JobRequest& job) { return request.hub.queries.graph(job, request.viewer); })
        .map(as_json);
}

HttpResult<HttpReply> get_series(const RequestContext& request) {
    const HttpRequest& http = request.http;
    const auto job = job_in(request);
    if (!job) return tl::unexpected{job.error()};
    return page_in(http)
        .and_then([&](const NodePage& page) { return request.hub.queries.series(*job, request.viewer, page); })
        .map([&](const PageOfSeries& page) {
            return http.argument("form") == "columns" ? as_json(page)
                                                      : page_of(series_table(page.series), http, page.next);
        });
}

HttpResult<HttpReply> get_load(const RequestContext& request) {
    const HttpRequest& http = request.http;
    const auto job = http.argument("job");
    const auto id = parse_job_id(job.value_or(""));
    if (job && !id) return http_error(bad_request, not_a_job_id);
    const auto after = parse_integer<RawJobId>(http.argument("after").value_or("0"));
    if (!after) return http_error(bad_request, "after must be the `next` of a page");
    return page_in(http).and_then([&](const NodePage& page) {
        return request.hub.queries.loads({id, *after, at_most(page.most, most_loads_on_a_page)}, request.viewer)
            .map(as_json);
    });
}

HttpResult<HttpReply> get_nodes(const RequestContext& request) {
    const HttpRequest& http = request.http;
    const auto until = http.time_argument("until", wall_now());
    const auto since = http.time_argument("since", until.value_or(WallTime{}) - 24h);
    if (!since || !until) return http_error(bad_request, not_a_period);
    if (*since > *until)
        return http_error(bad_request,
                          "the period ends before it begins. Give a --since before --until, and before now.");
    const auto page = page_in(http);
    auto ledgers = page.and_then([&](const NodePage&) { return request.hub.queries.ledgers(*since, *until); });
    if (!ledgers) return tl::unexpected{ledgers.error()};
    auto findings = request.hub.queries.node_findings();
    if (!findings) return tl::unexpected{findings.error()};
    std::erase_if(*findings, [&](const NodeFinding& finding) { return finding.since > *until; });
    const Duration period = std::min(*until, wall_now()) - *since;
    // A node's ledger reveals the energy of its jobs, so only an admin sees single nodes.
    if (!request.viewer.admin)
        return page_of(NodeRows{ledger_total_table(*ledgers, period), count_by_fault(*findings)}, http, "");
    std::erase_if(*ledgers,
                  [&](const NodeLedger& each) { return !page->after.empty() && !host_order(page->after, each.node); });
    const bool has_more = page->most > 0 && ledgers->size() > page->most;
    if (has_more) ledgers->resize(page->most);
    return page_of(NodeRows{ledger_table(*ledgers, period), std::move(*findings)}, http,
                   has_more ? ledgers->back().node : "");
}

}  // namespace sjoule
