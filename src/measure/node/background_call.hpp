#pragma once

#include <functional>
#include <future>
#include <optional>
#include <thread>

#include "core/model/units.hpp"

namespace sjoule {

// For work that may hang, and whose result can wait for the caller's next turn.
template <class T>
class BackgroundCall {
public:
    // It does nothing while an earlier result has not been taken. `work` may outlive this object.
    void start(std::function<T()> work) {
        if (result_.valid()) return;
        std::packaged_task<T()> task{std::move(work)};
        result_ = task.get_future();
        std::thread{std::move(task)}.detach();
    }

    [[nodiscard]] bool is_running() const {
        return result_.valid() && result_.wait_for(0s) != std::future_status::ready;
    }

    std::optional<T> take() {
        if (!result_.valid() || is_running()) return std::nullopt;
        return result_.get();
    }

private:
    std::future<T> result_;
};

}  // namespace sjoule
