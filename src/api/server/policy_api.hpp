#pragma once

#include "api/server/query_service.hpp"
#include "policy/records/active_policy.hpp"
#include "policy/records/policy_status.hpp"

namespace sjoule {

// The routes under /api/v1/policy/, and the same answers for the portal. It is called from many threads.
class PolicyApi {
public:
    PolicyApi(const Settings& settings, const ActivePolicy& rules, QueryService& queries, WriteQueue& writer)
        : settings_{settings}, rules_{rules}, queries_{queries}, writer_{writer} {}

    // Does what an admin asked for by hand, and records it. The action is warn, exempt, pause or resume.
    HttpResult<HttpReply> act(PolicyAction action, const HttpRequest& http, const Viewer& viewer);
    HttpResult<HttpReply> replay(const HttpRequest& http);
    // The share of the running replay that is done, which is unknown if none runs.
    [[nodiscard]] HttpReply replay_progress() const;

    // Ends a replay, for which the hub's end would otherwise wait.
    void stop() { stopping_ = true; }

    // It shows every user's jobs, so only a route for admins may call it.
    HttpResult<PolicyStatus> status();
    HttpResult<PolicyLogPage> log(const HttpRequest& http, const Viewer& viewer);

private:
    HttpResult<Attempt> unended_attempt(const HttpRequest& http, bool must_run);
    HttpResult<PolicyRecord> notify(const HttpRequest& http, PolicyRecord record);
    HttpResult<PolicyRecord> exempt(const HttpRequest& http, PolicyRecord record);

    const Settings& settings_;
    const ActivePolicy& rules_;
    QueryService& queries_;
    WriteQueue& writer_;
    RunningFigures figures_;
    std::mutex replaying_;
    std::atomic<double> replay_share_ = NAN;
    std::atomic<bool> stopping_ = false;
};

}  // namespace sjoule
