#include "hub/allowances.hpp"

namespace sjoule {

Answered<Allowances::Place> Allowances::admit(std::uint32_t uid, Length length) {
    const std::uint64_t most_answered = length == Length::brief ? 64 : 2;
    const std::uint64_t most_in_all = length == Length::brief ? 64 : 16;
    const std::pair key{uid, length};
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
