#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>

#include "api/server/http_error.hpp"

namespace sjoule {

// How much of the hub one user can have at once. Any thread may ask.
class Allowances {
public:
    enum class Kind : std::uint8_t { brief, graph, totals };
    // Held while the request is answered.
    using Place = std::shared_ptr<void>;

    // Waits behind the user's own earlier requests, and refuses at once if they are too many.
    Answered<Place> admit(std::uint32_t uid, Kind kind);

private:
    struct Queue {
        std::uint64_t come = 0;
        std::uint64_t gone = 0;
    };

    std::mutex mutex_;
    std::condition_variable place_freed_;
    std::map<std::pair<std::uint32_t, Kind>, Queue> queues_;
};

}  // namespace sjoule
