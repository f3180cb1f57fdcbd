#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace sjoule {

// Batches that await their acks, oldest first.
class Outbox {
public:
    using BatchId = std::uint64_t;

    struct Item {
        BatchId batch_id = 0;
        std::string batch;
    };

    virtual ~Outbox() = default;
    virtual std::optional<Item> after(BatchId batch_id) = 0;
    virtual void remove_through(BatchId batch_id) = 0;
};

}  // namespace sjoule
