#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "core/model/units.hpp"

namespace sjoule {

// Does a round of work at once, and again after each pause, on a thread of its own. Destroying it waits for the round.
class Periodic {
public:
    Periodic(Duration pause, std::function<void(unsigned round)> work)
        : Periodic{[pause, work = std::move(work)](unsigned round) {
              work(round);
              return pause;
          }} {}
    // Each round says how long the pause after it is.
    explicit Periodic(std::function<Duration(unsigned round)> work)
        : thread_{[this, work = std::move(work)] {
              for (unsigned round = 0;; ++round) {
                  const Duration pause = work(round);
                  std::unique_lock lock{mutex_};
                  if (stop_requested_.wait_for(lock, pause, [this] { return stopping_; })) return;
              }
          }} {}
    Periodic(const Periodic&) = delete;
    Periodic& operator=(const Periodic&) = delete;

    ~Periodic() {
        {
            const std::scoped_lock lock{mutex_};
            stopping_ = true;
        }
        stop_requested_.notify_one();
        thread_.join();
    }

private:
    std::mutex mutex_;
    std::condition_variable stop_requested_;
    bool stopping_ = false;
    std::thread thread_;
};

}  // namespace sjoule
