#include "core/system/pending_connections.hpp"

namespace sjoule {

std::optional<PendingConnections::Id> PendingConnections::add(const std::string& address, MonoTime now,
                                                              std::function<void()> close) {
    const auto same = by_address_.find(address);
    const bool address_is_full = same != by_address_.end() && same->second.size() >= limits_.per_address;
    if (address_is_full || connections_.size() >= limits_.total) {
        const auto oldest = address_is_full ? connections_.find(*same->second.begin()) : connections_.begin();
        if (now - oldest->second.since < limits_.grace) return std::nullopt;
        const auto close_oldest = std::move(oldest->second.close);
        remove(oldest->first);
        close_oldest();
    }
    connections_[next_id_] = {address, now, std::move(close)};
    by_address_[address].insert(next_id_);
    return next_id_++;
}

void PendingConnections::remove(Id id) {
    const auto connection = connections_.extract(id);
    if (!connection) return;
    const auto same = by_address_.find(connection.mapped().address);
    same->second.erase(id);
    if (same->second.empty()) by_address_.erase(same);
}

}  // namespace sjoule
