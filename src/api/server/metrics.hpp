#pragma once

#include "api/server/query_service.hpp"
#include "policy/records/active_policy.hpp"

namespace sjoule {

// Prometheus's view of the nodes, the accounts and the hub itself.
class Metrics {
public:
    Metrics(const Settings& settings, QueryService& queries, const Agents& agents, const ActivePolicy& rules);

    void count_reply(unsigned status);
    HttpResult<std::string> text();

private:
    const Settings& settings_;
    QueryService& queries_;
    const Agents& agents_;
    const ActivePolicy& rules_;
    WallTime started_;
    std::mutex mutex_;
    std::map<unsigned, std::int64_t> replies_by_status_;
};

}  // namespace sjoule
