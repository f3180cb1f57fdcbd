#pragma once

#include <map>
#include <mutex>
#include <string>

namespace sjoule {

// What a BMC said, by subject, for `sjoule doctor --capture`. The meters write to it from their own threads.
class Transcript {
public:
    void note(const std::string& subject, std::string text) {
        const std::scoped_lock lock{mutex_};
        entries_[subject] = std::move(text);
    }

    [[nodiscard]] std::map<std::string, std::string> entries() const {
        const std::scoped_lock lock{mutex_};
        return entries_;
    }

private:
    mutable std::mutex mutex_;
    std::map<std::string, std::string> entries_;
};

}  // namespace sjoule
