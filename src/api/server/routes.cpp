#include "api/server/routes.hpp"

#include <algorithm>

#include "output/html/assets.hpp"

namespace sjoule {
namespace {

constexpr RouteAccess anyone{Role::anonymous, ""};
constexpr RouteAccess prometheus{Role::metrics_token, ""};
constexpr RouteAccess users{Role::user, ""};
constexpr RouteAccess import_admins{Role::admin, "only root and the logins in hub.admins may import jobs."};
constexpr RouteAccess erase_admins{Role::admin, "only root and the logins in hub.admins may erase a person."};
constexpr RouteAccess node_admins{Role::admin, "only root and the logins in hub.admins may list the agents."};
constexpr RouteAccess health_admins{Role::admin, "the page of single nodes is for root and hub.admins."};
constexpr RouteAccess cluster_admins{Role::admin,
                                     "the cluster's page shows everyone's jobs, so it is for root and hub.admins."};
constexpr RouteAccess policy_admins{
    Role::admin, "that is for root and the logins in hub.admins. Your own warnings are in: sjoule policy log"};

template <const std::string_view& Content>
HttpResult<HttpReply> get_asset(const RequestContext& request) {
    const bool is_css = request.http.path.ends_with(".css");
    return HttpReply{ok,
                     std::string{Content},
                     is_css ? "text/css; charset=utf-8" : "text/javascript; charset=utf-8",
                     {{"Cache-Control", "max-age=600"}}};
}

template <PolicyAction Action>
HttpResult<HttpReply> post_policy(const RequestContext& request) {
    return request.hub.policy.act(Action, request.http, request.viewer);
}

constexpr auto route_table = [] {
    using enum HttpMethod;
    using enum Port;
    using enum Cost;
    // clang-format off
    return std::to_array<Route>({
        {get,  "/api/v1/jobs/ID",          both,   users,          brief,     get_job},
        {get,  "/api/v1/jobs/ID/series",   both,   users,          brief,     get_series},
        {get,  "/api/v1/jobs/ID/graph",    both,   users,          graph,     get_graph},
        {get,  "/api/v1/load",             both,   users,          brief,     get_load},
        {get,  "/api/v1/nodes",            both,   users,          totals,    get_nodes},
        {get,  "/api/v1/jobs",             both,   users,          totals,    get_jobs},
        {get,  "/api/v1/job-list",         both,   users,          totals,    get_job_list},
        {get,  "/api/v1/usage",            both,   users,          totals,    get_usage},
        {get,  "/api/v1/projects",         both,   users,          totals,    get_projects},
        {get,  "/api/v1/site",             both,   users,          totals,    get_site},
        {get,  "/api/v1/budgets",          both,   users,          totals,    get_budgets},
        {get,  "/api/v1/budgets/latest",   both,   users,          brief,     get_latest_budgets},
        {get,  "/api/v1/advice",           both,   users,          totals,    get_advice},
        {get,  "/api/v1/summaries",        api,    users,          totals,    get_summaries},
        {get,  "/api/v1/workflows",        both,   users,          totals,    get_workflows},
        {get,  "/api/v1/workflow",         both,   users,          totals,    get_workflow},
        {get,  "/api/v1/policy/status",    both,   policy_admins,  brief,     get_policy_status},
        {get,  "/api/v1/policy/log",       both,   users,          brief,     get_policy_log},
        {get,  "/api/v1/policy/progress",  api,    policy_admins,  brief,     get_policy_progress},
        {get,  "/api/v1/carbon/intensity", both,   users,          brief,     get_intensities},
        {get,  "/api/v1/carbon/forecast",  both,   users,          brief,     get_intensities},
        {get,  "/api/v1/health",           both,   users,          brief,     get_health},
        {get,  "/api/v1/agents",           both,   node_admins,    brief,     get_agents},
        {get,  "/api/v1/job.schema.json",  both,   users,          brief,     get_job_schema},
        {post, "/api/v1/sign-in-links",    api,    users,          unlimited, post_sign_in_link},
        {post, "/api/v1/import",           api,    import_admins,  unlimited, post_import},
        {post, "/api/v1/erase",            api,    erase_admins,   unlimited, post_erase},
        {post, "/api/v1/policy/replay",    api,    policy_admins,  unlimited, post_policy_replay},
        {post, "/api/v1/policy/notify",    api,    policy_admins,  unlimited, post_policy<PolicyAction::warn>},
        {post, "/api/v1/policy/exempt",    api,    policy_admins,  unlimited, post_policy<PolicyAction::exempt>},
        {post, "/api/v1/policy/pause",     api,    policy_admins,  unlimited, post_policy<PolicyAction::pause>},
        {post, "/api/v1/policy/resume",    api,    policy_admins,  unlimited, post_policy<PolicyAction::resume>},
        {any,  "/metrics",                 api,    prometheus,     unlimited, get_metrics},

        {get,  "/assets/style.css",        portal, anyone,         unlimited, get_asset<assets::style_sheet>},
        {get,  "/assets/charts.js",        portal, anyone,         unlimited, get_asset<assets::chart_script>},
        {get,  "/assets/dygraph.js",       portal, anyone,         unlimited, get_asset<assets::dygraphs>},
        {get,  "/assets/now.js",           portal, anyone,         unlimited, get_asset<assets::now_script>},
        {get,  "/assets/sign_in.js",       portal, anyone,         unlimited, get_asset<assets::sign_in_script>},
        {get,  "/now/jobs",                portal, users,          brief,     view_jobs_now},
        {get,  "/now/jobs/ID",             portal, users,          brief,     view_job_now},
        {get,  "/now/cluster",             portal, cluster_admins, totals,    view_cluster_now},
        {get,  "/now/policy",              portal, policy_admins,  totals,    view_policy_now},
        {get,  "/sign-in",                 portal, anyone,         unlimited, sign_in},
        {post, "/sign-out",                portal, anyone,         unlimited, sign_out},
        {get,  "/",                        portal, users,          unlimited, view_home},
        {get,  "/jobs",                    portal, users,          totals,    view_jobs},
        {get,  "/jobs/*",                  portal, users,          totals,    view_job},
        {get,  "/site",                    portal, users,          totals,    view_site},
        {get,  "/advice",                  portal, users,          totals,    view_advice},
        {get,  "/workflows",               portal, users,          totals,    view_workflows},
        {get,  "/workflows/run",           portal, users,          totals,    view_workflow},
        {get,  "/projects",                portal, users,          totals,    view_projects},
        {get,  "/projects/*",              portal, users,          totals,    view_project},
        {get,  "/cluster",                 portal, cluster_admins, totals,    view_cluster},
        {get,  "/nodes",                   portal, health_admins,  totals,    view_nodes},
        {get,  "/policy",                  portal, policy_admins,  totals,    view_policy},
    });
    // clang-format on
}();

// A browser sends its cookie whoever caused the request, so the portal's port must change nothing but the session.
static_assert(std::ranges::all_of(route_table, [](const Route& route) {
    return route.method == HttpMethod::get || route.port == Port::api || route.pattern == "/sign-out";
}));

// The text that the pattern's parameter stands for, if the path matches.
std::optional<std::string_view> match_path(std::string_view pattern, std::string_view path) {
    const std::size_t at = std::min(pattern.find('*'), pattern.find("ID"));
    if (at == std::string_view::npos) return path == pattern ? std::optional{std::string_view{}} : std::nullopt;
    if (!path.starts_with(pattern.substr(0, at))) return std::nullopt;
    const std::string_view rest = path.substr(at);
    if (pattern[at] == '*') return rest;
    const std::string_view segment = rest.substr(0, rest.find('/'));
    return rest.substr(segment.size()) == pattern.substr(at + 2) ? std::optional{segment} : std::nullopt;
}

std::optional<RouteMatch> first_match(std::span<const Route> routes, Port port, HttpMethod method,
                                      std::string_view path) {
    for (const Route& route : routes) {
        if (route.port != port && route.port != Port::both) continue;
        if (route.method != method && route.method != HttpMethod::any) continue;
        if (const auto parameter = match_path(route.pattern, path)) return RouteMatch{route, *parameter};
    }
    return std::nullopt;
}

HttpResult<HttpReply> no_api_route(const RequestContext& request) {
    if (request.http.body.empty() && !first_match(route_table, Port::api, HttpMethod::post, request.http.path))
        return http_error(not_found, "the hub has no such route. It may be older than this command.");
    return http_error(method_not_allowed,
                      "import, erase, sign-in-links and the policy's actions take a POST with a MUNGE credential, and "
                      "every other route a GET.");
}

HttpResult<HttpReply> no_job_route(const RequestContext& request) {
    const auto job = parse_job_route(request.parameter.substr(0, request.parameter.find('/')), request.http.query);
    if (!job) return http_error(bad_request, job.error().message);
    return http_error(not_found, "a job has only the routes /series and /graph.");
}

HttpResult<HttpReply> no_policy_route(const RequestContext& request) {
    if (request.http.body.empty())
        return http_error(method_not_allowed, "of the policy's routes, only status, log and progress take a GET.");
    return http_error(not_found, "the policy's routes that take a POST are replay, notify, exempt, pause and resume.");
}

HttpResult<HttpReply> no_page(const RequestContext& request) {
    if (request.http.body.empty()) return http_error(not_found, "the portal has no such page.");
    return http_error(method_not_allowed, "the portal only reads.");
}

// These catch every other request. They have an access too, so a caller with no credential learns of no route.
constexpr auto fallback_table = [] {
    using enum HttpMethod;
    using enum Port;
    using enum Cost;
    // clang-format off
    return std::to_array<Route>({
        {get,  "/api/v1/jobs/*",   both,   users,         brief,     no_job_route},
        {get,  "/api/v1/policy/*", both,   users,         brief,     no_policy_route},
        {post, "/api/v1/policy/*", api,    policy_admins, unlimited, no_policy_route},
        {get,  "/api/*",           portal, users,         brief,     no_api_route},
        {any,  "*",                api,    users,         brief,     no_api_route},
        {get,  "*",                portal, users,         totals,    no_page},
        {post, "*",                portal, anyone,        unlimited, no_page},
    });
    // clang-format on
}();

}  // namespace

std::span<const Route> all_routes() { return route_table; }

RouteMatch find_route(Port port, const HttpRequest& request) {
    const HttpMethod method = request.body.empty() ? HttpMethod::get : HttpMethod::post;
    if (const auto found = first_match(route_table, port, method, request.path)) return *found;
    return first_match(fallback_table, port, method, request.path).value();
}

}  // namespace sjoule
