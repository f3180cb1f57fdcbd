#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace sjoule {

// Batches that await their receipts, oldest first.
class Outbox {
public:
    using Ticket = std::uint64_t;

    struct Item {
        Ticket ticket = 0;
        std::string batch;
    };

    virtual ~Outbox() = default;
    virtual std::optional<Item> after(Ticket ticket) = 0;
    virtual void remove_through(Ticket ticket) = 0;
};

}  // namespace sjoule
