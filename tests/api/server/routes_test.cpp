#include "api/server/routes.hpp"

#include "api/server/hub_fixture.hpp"
#include "api/server/portal.hpp"
#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/file.hpp"
#include "output/html/portal_page.hpp"
#include "support/paths.hpp"

namespace sjoule::test {
namespace {

using Patterns = std::set<std::string>;

HttpRequest request_for(const Route& route) {
    std::string path{route.pattern};
    for (const std::string_view parameter : {"ID", "*"}) {
        if (const auto at = path.find(parameter); at != std::string::npos) path.replace(at, parameter.size(), "7");
    }
    return {path, {}, route.method == HttpMethod::post ? "{}" : ""};
}

class Routes : public Hub {
protected:
    HttpReply browse(std::uint32_t uid, HttpRequest request) {
        const auto entry = sign_ins.follow_link(sign_ins.make_link(uid, "/", mono_now()), mono_now());
        request.headers["cookie"] = "sjoule_" + std::to_string(settings.portal.port) + "=" + entry.value().session;
        return portal.handle(request);
    }

    unsigned status_for(const Viewer& viewer, const HttpRequest& request) {
        const auto answer = api.dispatch(Port::api, request, {}, [&] { return viewer; });
        return answer ? answer->status : answer.error().status;
    }

    Portal portal{settings, queries, api, sign_ins, Secret{}};
};

TEST(RouteTable, NoRowIsHiddenByAnEarlierOne) {
    for (const Route& route : all_routes()) {
        for (const Port port : {Port::api, Port::portal}) {
            const bool is_served = route.port == port || route.port == Port::both;
            EXPECT_EQ(&find_route(port, request_for(route)).route == &route, is_served) << route.pattern;
        }
    }
}

TEST(RouteTable, HasTheApiRoutesThatTheManualLists) {
    const std::string manual = read_file(source_path("docs/api.md")).value();
    const std::size_t start = manual.find("\n|---", manual.find("## Routes"));
    Patterns documented;
    for (const auto row : split(std::string_view{manual}.substr(start, manual.find("\n\n", start) - start), '\n')) {
        const std::string method = row.starts_with("| POST") ? "POST" : "GET";
        const auto pieces = split(row.substr(0, row.find('|', 1)), '`');
        for (std::size_t i = 1; i < pieces.size(); i += 2)
            documented.insert(method + " /api/v1/" + std::string{pieces[i].substr(0, pieces[i].find('?'))});
    }
    Patterns served;
    for (const Route& route : all_routes()) {
        if (route.pattern.starts_with("/api/"))
            served.insert((route.method == HttpMethod::post ? "POST " : "GET ") + std::string{route.pattern});
    }
    EXPECT_EQ(served, documented);
}

TEST_F(Routes, OnlyTheAssetsAndSigningOutAreOpenToACallerWithNoCredential) {
    Patterns open;
    for (const Route& route : all_routes()) {
        const HttpRequest request = request_for(route);
        EXPECT_EQ(api.handle(request).status, unauthorized) << route.pattern;
        if (route.port != Port::api && portal.handle(request).status != unauthorized) open.emplace(route.pattern);
    }
    EXPECT_EQ(open, (Patterns{"/assets/charts.js", "/assets/dygraph.js", "/assets/now.js", "/assets/sign_in.js",
                              "/assets/style.css", "/sign-out"}));
    EXPECT_EQ(portal.handle({"/nothing", {}}).status, unauthorized);
}

TEST_F(Routes, ThePortalsPortChangesNothingEvenForRoot) {
    for (const Route& route : all_routes()) {
        HttpRequest request = request_for(route);
        if (route.method == HttpMethod::post) {
            request.body.clear();
            EXPECT_EQ(browse(0, request).status, route.port == Port::api ? method_not_allowed : not_found);
        }
        request.body = "{}";
        EXPECT_EQ(browse(0, request).status, route.pattern == "/sign-out" ? ok : method_not_allowed) << route.pattern;
    }
}

TEST_F(Routes, AnOrdinaryUserIsRefusedExactlyTheAdminsRoutes) {
    Patterns closed;
    for (const Route& route : all_routes()) {
        const HttpRequest request = request_for(route);
        const auto status_of = [&](std::uint32_t uid) {
            return route.port == Port::api ? status_for({uid, uid == 0, {}}, request) : browse(uid, request).status;
        };
        if (status_of(bob) == forbidden) closed.emplace(route.pattern);
        EXPECT_NE(status_of(0), forbidden) << route.pattern;
    }
    EXPECT_EQ(closed, (Patterns{"/api/v1/agents", "/api/v1/erase", "/api/v1/import", "/api/v1/policy/exempt",
                                "/api/v1/policy/notify", "/api/v1/policy/pause", "/api/v1/policy/progress",
                                "/api/v1/policy/replay", "/api/v1/policy/resume", "/api/v1/policy/status", "/cluster",
                                "/nodes", "/now/cluster", "/now/policy", "/policy"}));
}

TEST_F(Routes, ARequestForNoRouteIsToldWhetherItsPathOrItsMethodIsWrong) {
    const auto status_of = [&](const std::string& path, const std::string& body = "") {
        return status_for(Viewer::root(), {path, {}, body});
    };
    EXPECT_EQ(status_of("/api/v1/nothing"), not_found);
    EXPECT_EQ(status_of("/jobs"), not_found);
    EXPECT_EQ(status_of("/api/v1/jobs/7/graph/more"), not_found);
    EXPECT_EQ(status_of("/api/v1/jobs/seven/more"), bad_request);
    EXPECT_EQ(status_of("/api/v1/import"), method_not_allowed);
    EXPECT_EQ(status_of("/api/v1/health", "{}"), method_not_allowed);
    EXPECT_EQ(status_of("/api/v1/policy/cancel", "{}"), not_found);
    EXPECT_EQ(browse(0, {"/metrics", {}}).status, not_found);
}

}  // namespace
}  // namespace sjoule::test
