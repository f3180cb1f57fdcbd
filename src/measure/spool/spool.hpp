#pragma once

#include <deque>
#include <optional>
#include <string>

#include "core/model/result.hpp"
#include "core/system/log.hpp"
#include "link/protocol/outbox.hpp"

namespace sjoule {

// The batches that the hub has not acknowledged, oldest first, one file each.
// A batch that cannot be written waits in memory. Past the limit, the oldest are dropped.
class Spool final : public Outbox {
public:
    // Takes up what an earlier run left. It refuses, and leaves alone, a later release's files.
    static Result<Spool> open(const std::string& folder, std::size_t limit_bytes);

    void push(std::string batch);
    // The first batch after `batch_id`. A damaged one is logged and dropped on the way.
    std::optional<Item> after(BatchId batch_id) override;
    void remove_through(BatchId batch_id) override;
    [[nodiscard]] std::size_t size() const { return entries_.size(); }

private:
    struct Entry {
        BatchId batch_id = 0;
        std::size_t bytes = 0;
        std::optional<std::string> unwritten;
    };

    Spool(std::string folder, std::size_t limit_bytes) : folder_{std::move(folder)}, limit_bytes_{limit_bytes} {}
    [[nodiscard]] std::string path_of(BatchId batch_id) const;
    std::deque<Entry>::iterator remove(const std::deque<Entry>::iterator& entry);

    std::string folder_;
    std::size_t limit_bytes_;
    std::size_t bytes_ = 0;
    BatchId next_batch_id_ = 1;
    std::deque<Entry> entries_;
    FaultLog write_fault_;
    FaultLog full_fault_;
};

}  // namespace sjoule
