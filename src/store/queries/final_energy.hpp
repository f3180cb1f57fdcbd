#pragma once

#include "jobs/merge/attempts.hpp"
#include "store/database/store.hpp"

// Which figures are good enough for Slurm's accounting, where they stay for ever and cannot be marked as estimates.
namespace sjoule {

// When the setting was turned on. Jobs that ended before then are left as they are.
constexpr const char* energy_writes_since_fact = "energy_writes_since";

struct FinalEnergy {
    SlurmJob job;
    std::int64_t joules = 0;
    bool has_later_attempt = false;  // The queue shows one before accounting does.
};

// Those of the attempts that have ended lately.
void queue_energy_writes(StoreWriter& store, const std::vector<Attempt>& attempts, WallTime now);

// Empty unless the attempt has ended on all of its nodes, and meters were read for all of its time and hardware.
std::optional<FinalEnergy> final_energy_of(const StoreReader& store, const EnergyWrite& write);

}  // namespace sjoule
