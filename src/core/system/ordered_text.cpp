#include "core/system/ordered_text.hpp"

#include <sched.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace sjoule {
namespace {

constexpr std::size_t items_in_a_batch = 256;
constexpr std::size_t most_held_bytes = std::size_t{1} << 20U;

using WriteItem = std::function<void(TextBuffer&, std::size_t)>;

// Each thread takes the next batch, writes it, and waits until the batches before it have been handed over.
class OrderedText {
public:
    OrderedText(std::size_t count, const WriteItem& write, const TakeText& take)
        : count_{count}, write_{write}, take_{take} {}

    void work() noexcept try {
        TextBuffer text;
        for (std::size_t first = 0; (first = unclaimed_.fetch_add(items_in_a_batch)) < count_;) {
            const std::size_t end = std::min(first + items_in_a_batch, count_);
            for (std::size_t item = first; item < end;) {
                const std::size_t from = item;
                for (text.clear(); item < end && text.size() < most_held_bytes; ++item) write_(text, item);
                if (!hand_over(text.view(), from, item)) return;
            }
        }
    } catch (...) {
        const std::scoped_lock lock{mutex_};
        exception_ = std::current_exception();
        turn_changed_.notify_all();
    }

    // After every thread has finished.
    [[nodiscard]] Result<> result() const {
        if (exception_) std::rethrow_exception(exception_);
        return result_;
    }

private:
    bool hand_over(std::string_view text, std::size_t first, std::size_t end) {
        std::unique_lock lock{mutex_};
        const auto has_failed = [&] { return !result_ || exception_; };
        turn_changed_.wait(lock, [&] { return turn_ == first || has_failed(); });
        if (has_failed()) return false;
        result_ = take_(text);
        turn_ = end;
        turn_changed_.notify_all();
        return !has_failed();
    }

    std::size_t count_;
    const WriteItem& write_;
    const TakeText& take_;
    std::atomic<std::size_t> unclaimed_ = 0;
    std::mutex mutex_;
    std::condition_variable turn_changed_;
    std::size_t turn_ = 0;  // The first item whose text has not been handed over.
    Result<> result_;
    std::exception_ptr exception_;
};

}  // namespace

std::size_t usable_threads() {
    constexpr int most = 4;
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0) return 1;
    return static_cast<std::size_t>(std::clamp(CPU_COUNT(&cpus), 1, most));
}

Result<> write_in_order(std::size_t count, std::size_t threads, const WriteItem& write, const TakeText& take) {
    OrderedText text{count, write, take};
    std::vector<std::jthread> others;
    others.reserve(threads);
    try {
        while (others.size() + 1 < std::min(threads, count / items_in_a_batch))
            others.emplace_back([&] { text.work(); });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
        // At the user's limit of threads, fewer do the work.
    }
    text.work();
    others.clear();
    return text.result();
}

}  // namespace sjoule
