#pragma once

#include "core/model/job.hpp"
#include "jobs/merge/attempts.hpp"
#include "store/database/store.hpp"

// What a damaged record in the store means for its job.
namespace sjoule {

// Ask after the attempt's records and series have been read, since reading finds damage. Summaries do not count.
Damages damage_to(const StoreReader& store, const Attempt& attempt);

// Says in the job what it lacks, and takes out the figures and advice that would then be wrong.
void mark_damage(Job& job, const Damages& damage);

}  // namespace sjoule
