#pragma once

#include "core/model/usage.hpp"

// A node's batch has all of its jobs, and most readers want the series of one.
namespace sjoule {

struct JobInBatch {
    RawJobId raw_id = 0;
    WallTime first_seen;
    WallTime until;
    std::string encoded_update;

    // Empty if they are damaged.
    [[nodiscard]] std::optional<std::vector<Series>> series() const;
};

// None if the batch is damaged, or is another node's.
std::vector<JobInBatch> jobs_in_batch(std::string_view encoded_batch, std::string_view node);

}  // namespace sjoule
