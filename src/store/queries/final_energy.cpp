#include "store/queries/final_energy.hpp"

#include <algorithm>
#include <cmath>

#include "core/model/notes.hpp"
#include "jobs/merge/merge.hpp"
#include "store/database/damaged_jobs.hpp"
#include "store/queries/stored_attempts.hpp"

namespace sjoule {
namespace {

bool leaves_out_energy(const Note& note) {
    return note == notes::silent_nodes || note == notes::cores_counted_late || note == notes::more_cores_in_slurm ||
           note == notes::gpus_left_out || note == notes::gpus_without_prolog || note == notes::gpus_counted_late;
}

bool is_wholly_metered(const Job& job) {
    const EnergyFigures& energy = job.used.energy;
    return energy.joules >= 1 && energy.coverage == 1 &&
           (energy.quality == Quality::measured || energy.quality == Quality::apportioned) && job.missing.empty() &&
           std::ranges::none_of(job.notes, leaves_out_energy);
}

}  // namespace

void queue_energy_writes(StoreWriter& store, const std::vector<Attempt>& attempts, WallTime now) {
    const WallTime since =
        std::max<WallTime>(store.time_fact(energy_writes_since_fact).value_or(now), now - energy_is_written_within);
    for (const Attempt& attempt : attempts) {
        const auto& job = attempt.slurm;
        if (job && is_final(job->state) && !job->identity.hostlist.empty() && job->end && *job->end >= since)
            store.queue_energy_write({job->identity.raw_id, job->submit}, *job->end);
    }
}

std::optional<FinalEnergy> final_energy_of(const StoreReader& store, const EnergyWrite& write) {
    const StoredAttempts stored{store, {write.raw_id}};
    for (const Attempt& attempt : stored.attempts) {
        if (!attempt.slurm || attempt.slurm->submit != write.submit || !is_final(attempt.slurm->state)) continue;
        if (attempt.parts.empty() || !std::ranges::all_of(attempt.parts, &NodeUsage::ended)) break;
        MergeContext context;
        context.now = write.end;
        const Job job = merge_job({attempt}, context);
        if (!is_wholly_metered(job) || !damage_to(store, attempt).empty()) break;
        const auto is_later = [&](const Attempt& other) { return other.slurm && other.slurm->submit > write.submit; };
        return FinalEnergy{*attempt.slurm, std::llround(job.used.energy.joules.value_or(0)),
                           std::ranges::any_of(stored.attempts, is_later)};
    }
    return std::nullopt;
}

}  // namespace sjoule
