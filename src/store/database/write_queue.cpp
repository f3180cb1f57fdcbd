#include "store/database/write_queue.hpp"

#include <future>

namespace sjoule {

// Bounds how long the first of a group waits for its ack when every node returns at once.
constexpr std::size_t largest_group = 512;

WriteQueue::WriteQueue(Store store) : store_{std::move(store)}, thread_{[this] { serve(); }} {}

WriteQueue::~WriteQueue() {
    {
        const std::scoped_lock lock{mutex_};
        stopping_ = true;
    }
    changed_.notify_one();
    thread_.join();
}

void WriteQueue::submit(Change change) {
    {
        const std::scoped_lock lock{mutex_};
        waiting_.push_back(std::move(change));
    }
    changed_.notify_one();
}

Result<> WriteQueue::submit_and_wait(std::function<void(StoreWriter&)> apply) {
    const auto outcome = std::make_shared<std::promise<Result<>>>();
    auto future = outcome->get_future();
    {
        std::unique_lock lock{mutex_};
        if (!released_.wait_for(lock, 5s, [this] { return !is_reserved_; }))
            return fail("the hub is rewriting its store for sjoule erase");
        waiting_.push_back({std::move(apply), [outcome](const Result<>& result) { outcome->set_value(result); }});
    }
    changed_.notify_one();
    return future.get();
}

Result<> WriteQueue::run_alone(const std::function<Result<>(Store&)>& work) {
    const auto reserve = [this](bool is_reserved) {
        const std::scoped_lock lock{mutex_};
        is_reserved_ = is_reserved;
        released_.notify_all();
    };
    const auto outcome = std::make_shared<std::promise<Result<>>>();
    auto future = outcome->get_future();
    reserve(true);
    // The end of an empty change comes after all that was submitted before, and between two transactions.
    submit({[](StoreWriter&) {},
            [this, outcome, &work](const Result<>& result) { outcome->set_value(result ? work(store_) : result); }});
    auto result = future.get();
    reserve(false);
    return result;
}

bool WriteQueue::is_reserved() {
    const std::scoped_lock lock{mutex_};
    return is_reserved_;
}

// Not by savepoints, since SQLite gives up the whole transaction once a statement has met a corrupt page.
Result<> WriteQueue::commit(std::span<const Change> group) {
    Result<> outcome;
    while (!group.empty()) {
        std::optional<std::size_t> failing;
        const auto result = store_.write([&](StoreWriter& writer) {
            for (failing = 0; *failing < group.size(); ++*failing) group[*failing].apply(writer);
            failing.reset();
        });
        if (!result) outcome = result;
        if (!failing) {
            for (const Change& change : group) change.done(result);
            break;
        }
        std::ignore = commit(group.first(*failing));
        group[*failing].done(result);
        group = group.subspan(*failing + 1);
    }
    return outcome;
}

void WriteQueue::serve() {
    while (true) {
        std::vector<Change> group;
        {
            std::unique_lock lock{mutex_};
            changed_.wait(lock, [this] { return stopping_ || !waiting_.empty(); });
            if (waiting_.empty()) return;
            for (; !waiting_.empty() && group.size() < largest_group; waiting_.pop_front()) {
                group.push_back(std::move(waiting_.front()));
            }
        }
        if (const auto result = commit(group)) {
            fault_.recovered("the store can be written again");
        } else {
            fault_.fault(result.error().message + ". Agents keep their batches meanwhile.");
        }
    }
}

}  // namespace sjoule
