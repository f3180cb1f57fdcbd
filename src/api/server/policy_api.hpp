#pragma once

#include "api/server/lookup.hpp"
#include "policy/records/policy_status.hpp"
#include "policy/records/rule_book.hpp"

namespace sjoule {

// The routes under /api/v1/policy/, and the same answers for the portal. It is called from many threads.
class PolicyApi {
public:
    PolicyApi(const Settings& settings, const RuleBook& rules, Lookup& lookup, Writer& writer)
        : settings_{settings}, rules_{rules}, lookup_{lookup}, writer_{writer} {}

    Answered<HttpReply> read(const HttpRequest& http, const Viewer& viewer);
    // A POST, which only a MUNGE credential can make.
    Answered<HttpReply> act(const HttpRequest& http, const Viewer& viewer);

    // Ends a replay, for which the hub's end would otherwise wait.
    void stop() { stopping_ = true; }

    Answered<PolicyStatus> status(const Viewer& viewer);
    Answered<PolicyLogPage> log(const HttpRequest& http, const Viewer& viewer);

private:
    Answered<HttpReply> replay(const HttpRequest& http);
    Answered<Attempt> unended_attempt(const HttpRequest& http, bool must_run);
    Answered<PolicyRecord> notify(const HttpRequest& http, PolicyRecord record);
    Answered<PolicyRecord> exempt(const HttpRequest& http, PolicyRecord record);

    const Settings& settings_;
    const RuleBook& rules_;
    Lookup& lookup_;
    Writer& writer_;
    std::mutex replaying_;
    std::atomic<bool> stopping_ = false;
};

}  // namespace sjoule
