#pragma once

#include "policy/decision/emails.hpp"
#include "store/database/store.hpp"

namespace sjoule {

// The alert of a job that was signalled or cancelled stays in the store after the job's end, until its owner has been
// told. So neither a restart nor a fault of the mail loses the email.
struct StoppedJob {
    StoreReader::AttemptKey key;
    AlertState state;
    std::optional<Cancellation> cancellation;  // Empty if the job ended in some other way, and no email is owed.
};

// Those whose end Slurm has reported, or never will.
std::vector<StoppedJob> stopped_jobs(const StoreReader& store, const Policy& policy, WallTime now);

}  // namespace sjoule
