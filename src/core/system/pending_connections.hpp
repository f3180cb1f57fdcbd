#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "core/model/units.hpp"

namespace sjoule {

// The connections that have yet to say what they want. When there are too many, from one address or from all, a
// newcomer takes the place of the one that has waited longest, so that those who stall keep nobody out.
class Lobby {
public:
    using Ticket = std::uint64_t;

    struct Limits {
        std::size_t from_an_address = 0;
        std::size_t in_all = 0;
        Duration grace{};  // None is turned out sooner, or a crowd would turn out itself.
    };

    explicit Lobby(Limits limits) : limits_{limits} {}

    // Empty if there is no room. `turn_out` closes the connection, which has then left.
    std::optional<Ticket> enter(const std::string& address, MonoTime now, std::function<void()> turn_out);
    // It may have left already.
    void leave(Ticket ticket);

private:
    struct Guest {
        std::string address;
        MonoTime since;
        std::function<void()> turn_out;
    };

    Limits limits_;
    Ticket next_ticket_ = 1;
    std::map<Ticket, Guest> guests_;
    std::map<std::string, std::set<Ticket>> by_address_;
};

}  // namespace sjoule
