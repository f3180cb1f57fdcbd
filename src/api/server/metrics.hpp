#pragma once

#include "api/server/query_service.hpp"

namespace sjoule {

// Prometheus's view of the nodes, the accounts and the hub itself.
class Metrics {
public:
    Metrics(const Settings& settings, QueryService& queries, const Agents& agents);

    void count_reply(unsigned status);
    HttpResult<std::string> text();

private:
    const Settings& settings_;
    QueryService& queries_;
    const Agents& agents_;
    WallTime started_;
    std::mutex mutex_;
    std::map<unsigned, std::int64_t> replies_by_status_;
};

}  // namespace sjoule
