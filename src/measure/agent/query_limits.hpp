#pragma once

#include <cstdint>
#include <map>

#include "core/model/units.hpp"

namespace sjoule {

// Keeps one user's queries from using up the agent's descriptors or its time.
class QueryLimits {
public:
    // A query that is admitted holds a place until release().
    bool admit(std::uint32_t uid, MonoTime now) {
        if (now >= second_ends_) {
            second_ends_ = now + 1s;
            this_second_.clear();
        }
        if (++this_second_[uid] > most_a_second || open_[uid] >= most_open) return false;
        ++open_[uid];
        return true;
    }

    void release(std::uint32_t uid) {
        if (--open_[uid] == 0) open_.erase(uid);
    }

private:
    static constexpr int most_open = 32;
    static constexpr int most_a_second = 128;

    std::map<std::uint32_t, int> open_;
    std::map<std::uint32_t, int> this_second_;
    MonoTime second_ends_;
};

}  // namespace sjoule
