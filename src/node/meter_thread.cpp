#include "node/meter_thread.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>

#include "system/clock.hpp"

namespace sjoule {

struct MeterThread::Shared {
    std::shared_ptr<Meter> meter;
    std::function<void()> on_outcome;
    std::mutex mutex;
    std::condition_variable changed;
    bool requested = false;
    bool reading = false;
    bool stopping = false;
    std::vector<Outcome> outcomes;
    std::thread thread;

    void serve() {
        std::unique_lock lock{mutex};
        const auto called = [this] { return requested || stopping; };
        while (true) {
            if (const Duration pace = meter->info().poll_every; pace > Duration{}) {
                changed.wait_for(lock, pace, called);
            } else {
                changed.wait(lock, called);
            }
            if (stopping) return;
            requested = false;
            reading = true;
            lock.unlock();
            auto result = meter->read();
            lock.lock();
            reading = false;
            outcomes.push_back({mono_now(), std::move(result)});
            changed.notify_all();
            if (!stopping && on_outcome) on_outcome();
        }
    }
};

MeterThread::MeterThread(std::shared_ptr<Meter> meter, std::function<void()> on_outcome)
    : shared_{std::make_shared<Shared>()} {
    shared_->meter = std::move(meter);
    shared_->on_outcome = std::move(on_outcome);
    shared_->requested = shared_->meter->info().poll_every > Duration{};
    shared_->thread = std::thread{[shared = shared_] { shared->serve(); }};
}

MeterThread::~MeterThread() {
    std::unique_lock lock{shared_->mutex};
    shared_->stopping = true;
    const bool idle = shared_->changed.wait_for(lock, 50ms, [this] { return !shared_->reading; });
    lock.unlock();
    shared_->changed.notify_all();
    // A driver call that has hung may never return.
    if (idle) {
        shared_->thread.join();
    } else {
        shared_->thread.detach();
    }
}

void MeterThread::request() {
    const std::scoped_lock lock{shared_->mutex};
    shared_->requested = true;
    shared_->changed.notify_all();
}

void MeterThread::wait_until_idle(MonoTime deadline) {
    std::unique_lock lock{shared_->mutex};
    shared_->changed.wait_until(lock, deadline, [this] { return !shared_->requested && !shared_->reading; });
}

std::vector<MeterThread::Outcome> MeterThread::take_outcomes() {
    const std::scoped_lock lock{shared_->mutex};
    return std::exchange(shared_->outcomes, {});
}

}  // namespace sjoule
