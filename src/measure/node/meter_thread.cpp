#include "measure/node/meter_thread.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>

#include "core/system/clock.hpp"
#include "measure/sensors/polled_mean.hpp"

namespace sjoule {

struct MeterThread::Shared {
    std::shared_ptr<Meter> meter;
    std::function<void()> on_outcome;
    std::mutex mutex;
    std::condition_variable changed;
    bool requested = false;
    bool reading = false;
    bool polling = false;
    bool stopping = false;
    bool follows_activity = true;
    std::vector<Outcome> outcomes;
    std::thread thread;

    // Until a reading is due.
    void wait(std::unique_lock<std::mutex>& lock) {
        const Duration pace = meter->info().poll_every;
        const MonoTime due = pace > Duration{} ? mono_now() + pace : MonoTime::max();
        const auto called = [this] { return requested || stopping; };
        while (follows_activity && meter->needs_activity_polls()) {
            const MonoTime next_poll = mono_now() + PolledMean::pause();
            if (next_poll >= due || changed.wait_until(lock, next_poll, called)) break;
            polling = true;
            lock.unlock();
            meter->poll_activity();
            lock.lock();
            polling = false;
        }
        if (pace > Duration{}) {
            changed.wait_until(lock, due, called);
        } else {
            changed.wait(lock, called);
        }
    }

    void serve() {
        std::unique_lock lock{mutex};
        while (true) {
            wait(lock);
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
    const bool idle = shared_->changed.wait_for(lock, 50ms, [this] { return !shared_->reading && !shared_->polling; });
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
    std::unique_lock lock{shared_->mutex};
    shared_->requested = true;
    // Otherwise the thread would wake only to wait for the mutex.
    lock.unlock();
    shared_->changed.notify_all();
}

void MeterThread::follow_activity(bool wanted) {
    const std::scoped_lock lock{shared_->mutex};
    shared_->follows_activity = wanted;
}

bool MeterThread::has_pending() const {
    const std::scoped_lock lock{shared_->mutex};
    return shared_->requested || shared_->reading || !shared_->outcomes.empty();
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
