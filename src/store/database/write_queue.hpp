#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <span>
#include <thread>

#include "core/system/log.hpp"
#include "store/database/store.hpp"

namespace sjoule {

// The one thread that writes to the store. Whatever waits is committed together, in order.
// A change that fails does not fail the others.
class WriteQueue {
public:
    struct Change {
        // If a later change fails, this one is rolled back and applied again. So it must start afresh each time.
        std::function<void(StoreWriter&)> apply;
        std::function<void(const Result<>&)> done;  // On the writer's thread, after the commit.
    };

    explicit WriteQueue(Store store);
    WriteQueue(const WriteQueue&) = delete;
    WriteQueue& operator=(const WriteQueue&) = delete;
    // Finishes what has been submitted.
    ~WriteQueue();

    void submit(Change change);
    Result<> submit_and_wait(std::function<void(StoreWriter&)> apply);
    // For long work outside any transaction, from one caller at a time. What is submitted meanwhile waits, but
    // submit_and_wait() fails after 5 s, so that no worker acts on what it decided minutes before.
    Result<> run_alone(const std::function<Result<>(Store&)>& work);
    [[nodiscard]] bool is_reserved();

private:
    void serve();
    // Gives the last failure.
    Result<> commit(std::span<const Change> group);

    Store store_;
    FaultLog fault_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Change> waiting_;
    bool stopping_ = false;
    bool is_reserved_ = false;
    std::condition_variable released_;
    std::thread thread_;
};

}  // namespace sjoule
