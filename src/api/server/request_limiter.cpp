#include "api/server/request_limiter.hpp"

namespace sjoule {

Answered<Allowances::Place> Allowances::admit(std::uint32_t uid, Kind kind) {
    // An array's tasks ask for their reports and graphs as they end, which may be together.
    constexpr std::array<std::pair<std::uint64_t, std::uint64_t>, 3> limits{{{64, 384}, {2, 128}, {2, 16}}};
    const std::uint64_t most_answered = limits.at(index_of(kind)).first;
    const std::uint64_t most_in_all = limits.at(index_of(kind)).second;
    const std::pair key{uid, kind};
    std::unique_lock lock{mutex_};
    Queue& queue = queues_[key];
    if (queue.come - queue.gone >= most_in_all) {
        return refused(too_many_requests, "the hub already has " + std::to_string(most_in_all) +
                                              " such requests of yours. Send fewer at once.");
    }
    const std::uint64_t number = queue.come++;
    place_freed_.wait(lock, [&] { return number < queue.gone + most_answered; });
    const auto give_back = [this, key, &queue](void*) {
        const std::scoped_lock again{mutex_};
        if (++queue.gone == queue.come) queues_.erase(key);
        place_freed_.notify_all();
    };
    lock.unlock();
    return Place{nullptr, give_back};
}

}  // namespace sjoule
