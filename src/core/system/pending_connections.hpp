#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "core/model/units.hpp"

namespace sjoule {

// The connections that have not yet sent a whole request. When there are too many, from one address or in total, a new
// one evicts the oldest, so that stalled connections cannot keep others out.
class PendingConnections {
public:
    using Id = std::uint64_t;

    struct Limits {
        std::size_t per_address = 0;
        std::size_t total = 0;
        Duration grace{};  // No connection is evicted sooner, or a burst of good connections would evict each other.
    };

    explicit PendingConnections(Limits limits) : limits_{limits} {}

    // The result is empty if there is no room. `close` is called if the connection is evicted.
    std::optional<Id> add(const std::string& address, MonoTime now, std::function<void()> close);
    // It does nothing if the connection was already removed or evicted.
    void remove(Id id);

private:
    struct Connection {
        std::string address;
        MonoTime since;
        std::function<void()> close;
    };

    Limits limits_;
    Id next_id_ = 1;
    std::map<Id, Connection> connections_;
    std::map<std::string, std::set<Id>> by_address_;
};

}  // namespace sjoule
