#include "saving/node/control_threads.hpp"

#include <thread>

namespace sjoule {

constexpr Duration longest_wait_for_controls = 10s;

ControlThreads::ControlThreads(ControlPaths paths, Post post) : shared_{std::make_shared<Shared>()} {
    shared_->paths = std::move(paths);
    shared_->post = std::move(post);
}

ControlThreads::~ControlThreads() {
    {
        const std::scoped_lock lock{shared_->mutex};
        shared_->post = nullptr;
    }
    restore_all();
}

void ControlThreads::run(NodeSlowing::ControlWork work) {
    const std::scoped_lock lock{shared_->mutex};
    std::thread{[shared = shared_, work = std::move(work)] {
        NodeControls controls{shared->paths};
        auto done = work(controls);
        const std::scoped_lock ending{shared->mutex};
        if (shared->post && done) shared->post(std::move(done));
        --shared->running;
        shared->changed.notify_all();
    }}.detach();
    ++shared_->running;
}

void ControlThreads::wait_for_calls() {
    std::unique_lock lock{shared_->mutex};
    shared_->changed.wait_for(lock, longest_wait_for_controls, [&] { return shared_->running == 0; });
}

void ControlThreads::restore_all() {
    wait_for_calls();
    run([](NodeControls& controls) {
        if (const auto restored = controls.restore_all(); !restored)
            log_line(restored.error().message + ". Check that device, and run sjouled --restore.");
        return nullptr;
    });
    wait_for_calls();
}

}  // namespace sjoule
