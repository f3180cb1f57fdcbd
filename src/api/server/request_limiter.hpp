#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>

#include "api/server/http_error.hpp"

namespace sjoule {

// A route's cost class. Each user has a separate queue for each class.
enum class Cost : std::uint8_t { unlimited, brief, graph, totals };

// Limits how many requests of one user the hub works on at a time. Any thread may call it.
class RequestLimiter {
public:
    // The caller holds it while it answers the request.
    using Permit = std::shared_ptr<void>;

    // Waits behind the user's own earlier requests, and refuses at once if they are too many.
    HttpResult<Permit> acquire(std::uint32_t uid, Cost cost);

private:
    struct Queue {
        std::uint64_t arrived = 0;
        std::uint64_t finished = 0;
    };

    std::mutex mutex_;
    std::condition_variable permit_released_;
    std::map<std::pair<std::uint32_t, Cost>, Queue> queues_;
};

}  // namespace sjoule
