#pragma once

#include "api/server/query_service.hpp"

namespace sjoule {

// Prometheus's view of the nodes, the accounts and the hub itself.
class Metrics {
public:
    Metrics(const Settings& settings, Lookup& lookup, const Agents& agents);

    void count_reply(unsigned status);
    Answered<std::string> text();

private:
    const Settings& settings_;
    Lookup& lookup_;
    const Agents& agents_;
    WallTime started_;
    std::mutex mutex_;
    std::map<unsigned, std::int64_t> replies_by_status_;
};

}  // namespace sjoule
