#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>

#include "saving/node/node_slowing.hpp"

namespace sjoule {

// It logs a failure, and gives up on a driver that hangs.
void restore_all_settings(const ControlPaths& paths);

// Gives each call to the controls a thread of its own, so that a driver that hangs does not delay the agent.
class ControlThreads {
public:
    // `post` is called from those threads, but never once this has been destroyed.
    using Post = std::function<void(std::function<void(MonoTime)>)>;

    ControlThreads(ControlPaths paths, Post post);
    ControlThreads(const ControlThreads&) = delete;
    ControlThreads& operator=(const ControlThreads&) = delete;
    // It waits a while for the calls in progress, and then restores every setting.
    ~ControlThreads();

    void run(NodeSlowing::ControlWork work);

private:
    struct Shared {
        ControlPaths paths;
        Post post;
        std::mutex mutex;
        std::condition_variable changed;
        int running = 0;
    };

    std::shared_ptr<Shared> shared_;
};

}  // namespace sjoule
