#include "measure/sensors/nvml_driver.hpp"

#include <thread>

namespace sjoule {

NvmlDriver::NvmlDriver(std::string library) : library_{std::move(library)}, inventory_{open()} {}

NvmlInventory NvmlDriver::open() {
    held_ = true;
    auto opened = nvml::Session::open(library_);
    if (opened) session_ = std::move(*opened);
    held_ = session_ != nullptr;
    ++opening_;
    if (session_) return list_nvml_boards(session_->api());
    failure_ = opened ? "libnvidia-ml.so.1 is not installed" : "NVML did not start: " + opened.error().message;
    return {!opened, 0, {}, opened ? "" : failure_};
}

void NvmlDriver::open_or_close() {
    const std::scoped_lock one_at_a_time{changing_};
    // Whoever comes second to open it must not wait for readings, of which one may hang.
    if (allowed_ && session_) return;
    const std::unique_lock lock{mutex_};
    if (!allowed_) {
        session_.reset();
        failure_ = "NVML is closed";
        held_ = false;
    } else if (!session_ && open().adds_to(inventory_)) {
        outdated_ = true;
    }
}

Result<NvmlDriver::Access> NvmlDriver::access() {
    std::shared_lock lock{mutex_};
    if (!session_ && allowed_) {
        lock.unlock();
        open_or_close();
        lock.lock();
    }
    if (!session_) return fail(failure_);
    return Access{std::move(lock), session_.get(), opening_};
}

void NvmlDriver::allow(bool allowed) {
    if (allowed_.exchange(allowed) == allowed) return;
    // A node with no NVIDIA GPU needs no thread.
    if (!allowed && !held_ && inventory_.boards.empty()) return;
    if (following_.exchange(true)) return;
    std::thread{[self = shared_from_this()] {
        for (bool again = true; again;) {
            const bool followed = self->allowed_;
            self->open_or_close();
            self->following_ = false;
            again =
                (followed != self->allowed_ || (self->held_ && !self->allowed_)) && !self->following_.exchange(true);
        }
    }}.detach();
}

}  // namespace sjoule
