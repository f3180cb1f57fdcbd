#include "saving/node/control_threads.hpp"

#include <thread>

#include "core/system/bounded_call.hpp"

namespace sjoule {

constexpr Duration longest_wait_for_controls = 10s;

void restore_all_settings(const ControlPaths& paths) {
    const auto restored =
        BoundedCall<Result<>>{}([paths] { return NodeControls{paths}.restore_all(); }, longest_wait_for_controls)
            .value_or(fail("a driver does not answer, so a device may still be lowered"));
    if (!restored) log_line(restored.error().message + ". Check the device, and run sjouled --restore.");
}

ControlThreads::ControlThreads(ControlPaths paths, Post post) : shared_{std::make_shared<Shared>()} {
    shared_->paths = std::move(paths);
    shared_->post = std::move(post);
}

ControlThreads::~ControlThreads() {
    std::unique_lock lock{shared_->mutex};
    shared_->post = nullptr;
    shared_->changed.wait_for(lock, longest_wait_for_controls, [&] { return shared_->running == 0; });
    lock.unlock();
    restore_all_settings(shared_->paths);
}

void ControlThreads::run(NodeSlowing::ControlWork work) {
    const std::scoped_lock lock{shared_->mutex};
    std::thread{[shared = shared_, work = std::move(work)] {
        NodeControls controls{shared->paths};
        auto done = work(controls);
        const std::scoped_lock ending{shared->mutex};
        if (shared->post) shared->post(std::move(done));
        --shared->running;
        shared->changed.notify_all();
    }}.detach();
    ++shared_->running;
}

}  // namespace sjoule
