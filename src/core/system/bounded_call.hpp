#pragma once

#include <functional>
#include <future>
#include <optional>
#include <thread>

#include "core/model/units.hpp"

namespace sjoule {

// For work that is quick unless a driver or a file system hangs. The caller waits only so long, and only once: while a
// call is late, no other is made.
template <class T>
class BoundedCall {
public:
    // Empty if it did not end in time. `work` may outlive this object, so it must own all that it uses.
    std::optional<T> operator()(std::function<T()> work, Duration patience) {
        if (late_.valid() && late_.wait_for(0s) != std::future_status::ready) return std::nullopt;
        std::packaged_task<T()> task{std::move(work)};
        late_ = task.get_future();
        std::thread{std::move(task)}.detach();
        if (late_.wait_for(patience) != std::future_status::ready) return std::nullopt;
        return late_.get();
    }

private:
    std::future<T> late_;
};

}  // namespace sjoule
