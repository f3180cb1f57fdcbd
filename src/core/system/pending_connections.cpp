#include "core/system/pending_connections.hpp"

namespace sjoule {

std::optional<Lobby::Ticket> Lobby::enter(const std::string& address, MonoTime now, std::function<void()> turn_out) {
    const auto same = by_address_.find(address);
    const bool address_is_full = same != by_address_.end() && same->second.size() >= limits_.from_an_address;
    if (address_is_full || guests_.size() >= limits_.in_all) {
        const auto oldest = address_is_full ? guests_.find(*same->second.begin()) : guests_.begin();
        if (now - oldest->second.since < limits_.grace) return std::nullopt;
        const auto close = std::move(oldest->second.turn_out);
        leave(oldest->first);
        close();
    }
    guests_[next_ticket_] = {address, now, std::move(turn_out)};
    by_address_[address].insert(next_ticket_);
    return next_ticket_++;
}

void Lobby::leave(Ticket ticket) {
    const auto guest = guests_.extract(ticket);
    if (!guest) return;
    const auto same = by_address_.find(guest.mapped().address);
    same->second.erase(ticket);
    if (same->second.empty()) by_address_.erase(same);
}

}  // namespace sjoule
