#pragma once

#include "store/database/store.hpp"

namespace sjoule {

struct ImportCounts {
    std::int64_t added = 0;
    std::int64_t updated = 0;
    std::int64_t unchanged = 0;
    std::int64_t measured = 0;         // The hub has its nodes' own figures, which stand.
    std::int64_t other_time_zone = 0;  // Left out: the hub has them, at other hours.
};

// A dump only fills in what an ended job's record lacks. What the hub has just had from sacct also corrects it.
enum class Origin : std::uint8_t { dump, slurm };

// Stores a record, once however often it comes. It must be one that is_importable() accepts.
void import_job(StoreWriter& store, const AccountedJob& given, const AccountedHistory& history, Origin origin,
                ImportCounts& counts);

}  // namespace sjoule
