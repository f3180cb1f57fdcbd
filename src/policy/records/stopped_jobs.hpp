#pragma once

#include "policy/decision/emails.hpp"
#include "store/database/store.hpp"

namespace sjoule {

// The alert of a job that was signalled or cancelled stays in the store after the job's end, until its owner has been
// told. So neither a restart nor a fault of the mail loses the letter.
struct StoppedJob {
    StoreReader::AttemptKey key;
    Case state;
    std::optional<Cancellation> cancellation;  // Empty if the job ended in some other way, and no letter is owed.
};

// Those whose end Slurm has reported, or never will.
std::vector<StoppedJob> stopped_jobs(const StoreReader& store, const Policy& policy, WallTime now);

}  // namespace sjoule
