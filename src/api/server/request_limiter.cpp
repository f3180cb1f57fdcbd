#include "api/server/request_limiter.hpp"

namespace sjoule {
namespace {

struct UserLimits {
    std::uint64_t running = 0;
    std::uint64_t running_and_waiting = 0;
};

// An array's tasks ask for their reports and graphs as they end, and many of them may end together.
std::optional<UserLimits> limits_of(Cost cost) {
    switch (cost) {
        case Cost::brief:
            return UserLimits{.running = 64, .running_and_waiting = 384};
        case Cost::graph:
            return UserLimits{.running = 2, .running_and_waiting = 128};
        case Cost::totals:
            return UserLimits{.running = 2, .running_and_waiting = 16};
        case Cost::unlimited:
            break;
    }
    return std::nullopt;
}

}  // namespace

HttpResult<RequestLimiter::Permit> RequestLimiter::acquire(std::uint32_t uid, Cost cost) {
    const auto limits = limits_of(cost);
    if (!limits) return Permit{};
    const std::pair key{uid, cost};
    std::unique_lock lock{mutex_};
    Queue& queue = queues_[key];
    if (queue.arrived - queue.finished >= limits->running_and_waiting) {
        return http_error(too_many_requests, "the hub already has " + std::to_string(limits->running_and_waiting) +
                                                 " such requests of yours. Send fewer at once.");
    }
    const std::uint64_t number = queue.arrived++;
    permit_released_.wait(lock, [&] { return number < queue.finished + limits->running; });
    const auto release = [this, key, &queue](void*) {
        const std::scoped_lock again{mutex_};
        if (++queue.finished == queue.arrived) queues_.erase(key);
        permit_released_.notify_all();
    };
    lock.unlock();
    return Permit{nullptr, release};
}

}  // namespace sjoule
