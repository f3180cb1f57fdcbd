#include "api/server/api.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "api/http/history_routes.hpp"
#include "api/server/carbon_api.hpp"
#include "api/server/history_api.hpp"
#include "core/model/hostlist.hpp"
#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"
#include "core/system/clock.hpp"
#include "output/html/assets.hpp"
#include "output/text/prometheus.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_loads_on_a_page = 100;

Answered<NodePage> page_in(const HttpRequest& http) {
    const auto limit = parse_integer<std::uint32_t>(http.argument("limit").value_or("0"));
    if (!limit) return refused(bad_request, "limit must be a whole number");
    return NodePage{http.argument("after").value_or(""), *limit};
}

// A relative reference, so that it holds behind a proxy too.
HttpReply page_of(const Table& rows, const HttpRequest& http, const std::string& next) {
    HttpReply reply{ok, render_json(rows)};
    HttpRequest following{"", http.query};
    following.query["after"] = next;
    if (!next.empty()) reply.headers["Link"] = fmt::format(R"(<{}>; rel="next")", following.target());
    return reply;
}

HttpReply reply_of(Answered<HttpReply> answer) { return answer ? std::move(*answer) : refuse(answer.error()); }

}  // namespace

Api::Api(const Settings& settings, Lookup& lookup, Writer& writer, PolicyApi& policy, SignIns& sign_ins,
         Metrics& metrics, Secret metrics_token)
    : settings_{settings},
      signer_{settings.munge_socket},
      lookup_{lookup},
      writer_{writer},
      policy_{policy},
      sign_ins_{sign_ins},
      metrics_{metrics},
      metrics_token_{std::move(metrics_token)} {}

HttpReply Api::handle(const HttpRequest& request) {
    HttpReply reply = admit(request);
    metrics_.count_reply(reply.status);
    return reply;
}

HttpReply Api::admit(const HttpRequest& request) {
    const std::string authorization = request.header("Authorization");
    if (request.path == metrics_route) {
        constexpr std::string_view scheme = "bearer ";
        if (!metrics_token_.is_set()) return refuse(forbidden, "metrics are off until metrics.token_file is set.");
        if (lower_case(authorization).starts_with(scheme) &&
            metrics_token_.matches(authorization.substr(scheme.size())))
            return metrics();
        HttpReply reply = refuse(unauthorized, "send the token in metrics.token_file as: Authorization: Bearer TOKEN");
        reply.headers["WWW-Authenticate"] = "Bearer";
        return reply;
    }
    const auto uid = authorization.starts_with(authorization_scheme)
                         ? signer_.verify(authorization.substr(authorization_scheme.size()), request.purpose(),
                                          request.signed_content())
                         : fail("the request has no MUNGE credential");
    if (!uid) return refuse(unauthorized, "the hub cannot tell who you are: " + uid.error().message);
    const Viewer viewer = lookup_.viewer_of(*uid);
    if (!request.body.empty() && request.path == import_route)
        return accept_import(request, writer_, settings_, viewer);
    if (!request.body.empty() && request.path == links_route) return make_link(request, viewer);
    if (!request.body.empty() && request.path.starts_with(policy_routes)) return reply_of(policy_.act(request, viewer));
    return read(request, viewer);
}

HttpReply Api::read(const HttpRequest& request, const Viewer& viewer) {
    if (!request.body.empty() || request.path == import_route || request.path == links_route)
        return refuse(wrong_method,
                      "import, sign-in-links and the policy's actions take a POST with a MUNGE credential, and every "
                      "other route a GET.");
    const std::string_view path = request.path;
    auto kind = is_history_route(path) || path == nodes_route ? Allowances::Kind::totals : Allowances::Kind::brief;
    if (path.ends_with(graph_suffix)) kind = Allowances::Kind::graph;
    return reply_of(
        allowances_.admit(viewer.uid, kind).and_then([&](const Allowances::Place&) { return route(request, viewer); }));
}

Answered<HttpReply> Api::route(const HttpRequest& request, const Viewer& viewer) {
    const std::string_view path = request.path;
    if (is_history_route(path)) {
        HttpReply reply;
        return lookup_
            .scan([&](const JobSource& source, const StoreReader&) { reply = answer_history(request, source, viewer); })
            .map([&] { return std::move(reply); });
    }
    if (path.starts_with(jobs_route)) return job(path.substr(jobs_route.size()), request, viewer);
    if (path.starts_with(policy_routes)) return policy_.read(request, viewer);
    if (path == load_route) return load(request, viewer);
    if (path == nodes_route) return nodes(request, viewer);
    if (path == intensity_route || path == forecast_route)
        return answer_intensities(request, settings_.carbon, lookup_);
    if (path == health_route) return as_json(findings_table(lookup_.examine(viewer)));
    if (path == schema_route) return HttpReply{ok, std::string{assets::job_json_schema}, "application/schema+json"};
    return refused(not_found, "the hub has no such route. It may be older than this command.");
}

HttpReply Api::metrics() {
    auto text = metrics_.text();
    return text ? HttpReply{ok, std::move(*text), prometheus_content_type} : refuse(text.error());
}

HttpReply Api::make_link(const HttpRequest& http, const Viewer& viewer) {
    const PortalSettings& portal = settings_.portal;
    if (!portal.enabled)
        return refuse(forbidden,
                      "this site has turned the portal off. For a job's page: jobgraph -j JOB --format html");
    const auto job = http.argument("job");
    const auto id = parse_job_id(job.value_or(""));
    if (job && !id) return refuse(bad_request, not_a_job_id);
    const std::string token = sign_ins_.make_link(viewer.uid, id ? "/jobs/" + to_string(*id) : "/jobs", mono_now());
    return as_json(Table{
        {"url", "expires"},
        {{portal_address(portal) + "/sign-in?token=" + token, format_timestamp(wall_now() + portal.link_lifetime)}}});
}

Answered<HttpReply> Api::job(std::string_view rest_of_path, const HttpRequest& http, const Viewer& viewer) {
    const std::size_t slash = std::min(rest_of_path.find('/'), rest_of_path.size());
    const std::string_view suffix = rest_of_path.substr(slash);
    const auto request = parse_job_route(rest_of_path.substr(0, slash), http.query);
    if (!request) return refused(bad_request, request.error().message);
    if (suffix.empty()) return lookup_.job(*request, viewer).map(as_json);
    if (suffix == graph_suffix) return lookup_.graph(*request, viewer).map(as_json);
    if (suffix != series_suffix) return refused(not_found, "a job has only the routes /series and /graph.");
    return page_in(http)
        .and_then([&](const NodePage& page) { return lookup_.series(*request, viewer, page); })
        .map([&](const PageOfSeries& page) {
            return http.argument("form") == "columns" ? as_json(page)
                                                      : page_of(series_table(page.series), http, page.next);
        });
}

Answered<HttpReply> Api::load(const HttpRequest& http, const Viewer& viewer) {
    const auto job = http.argument("job");
    const auto id = parse_job_id(job.value_or(""));
    if (job && !id) return refused(bad_request, not_a_job_id);
    const auto after = parse_integer<RawJobId>(http.argument("after").value_or("0"));
    if (!after) return refused(bad_request, "after must be the `next` of a page");
    return page_in(http).and_then([&](const NodePage& page) {
        return lookup_.loads({id, *after, at_most(page.most, most_loads_on_a_page)}, viewer).map(as_json);
    });
}

Answered<HttpReply> Api::nodes(const HttpRequest& http, const Viewer& viewer) {
    const auto until = http.time_argument("until", wall_now());
    const auto since = http.time_argument("since", until.value_or(WallTime{}) - 24h);
    if (!since || !until) return refused(bad_request, not_a_period);
    if (*since > *until)
        return refused(bad_request, "the period ends before it begins. Give a --since before --until, and before now.");
    const auto page = page_in(http);
    auto ledgers = page.and_then([&](const NodePage&) { return lookup_.ledgers(*since, *until); });
    if (!ledgers) return tl::unexpected{ledgers.error()};
    const Duration period = std::min(*until, wall_now()) - *since;
    // A node's books give away its jobs', so only an admin sees each.
    if (!viewer.admin) return as_json(ledger_total_table(*ledgers, period));
    std::erase_if(*ledgers,
                  [&](const NodeLedger& each) { return !page->after.empty() && !host_order(page->after, each.node); });
    const bool has_more = page->most > 0 && ledgers->size() > page->most;
    if (has_more) ledgers->resize(page->most);
    return page_of(ledger_table(*ledgers, period), http, has_more ? ledgers->back().node : "");
}

}  // namespace sjoule
