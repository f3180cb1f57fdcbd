#pragma once

#include "settings/settings.hpp"
#include "store/database/store.hpp"

namespace sjoule {

struct ImportCounts {
    std::int64_t added = 0;
    std::int64_t updated = 0;
    std::int64_t unchanged = 0;
    std::int64_t measured = 0;         // The hub has its nodes' own figures, which stand.
    std::int64_t other_time_zone = 0;  // Left out: the hub has them, at other hours.
    std::int64_t other_clusters = 0;   // Left out too.
};

// A dump only fills in what an ended job's record lacks. What the hub has just had from sacct also corrects it.
// A job that requeues itself by the clock has runs that look like copies of each other in other time zones. So the
// zone is checked only where a dump has one run of the job.
enum class Origin : std::uint8_t { dump, dump_of_several_runs, slurm };

// Stores a record, once however often it comes. It must be one that is_importable() accepts.
void import_job(StoreWriter& store, const AccountedJob& given, const AccountedHistory& history, Origin origin,
                ImportCounts& counts);

// Stores a part of a dump, with the summaries of its jobs. `lines` is what `history` was decoded from, if it was.
ImportCounts import_dump(StoreWriter& store, const AccountedHistory& history, const Settings& settings, WallTime now,
                         std::string_view lines = {});

}  // namespace sjoule
