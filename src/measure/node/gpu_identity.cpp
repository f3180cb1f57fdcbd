#include "measure/node/gpu_identity.hpp"

#include <algorithm>

#include "core/model/ranges.hpp"

namespace sjoule {
namespace {

// What one job's own evidence says.
struct GpuGuess {
    Result<GpuSet> gpus;
    bool certain = false;
    bool strays = false;  // Its processes contradict its numbers, or must stand in for them.
};

GpuGuess guess_for(const GpuEvidence& job) {
    if (job.by_uuid) return {job.by_number, true};
    if (job.permitted && job.permitted->size() == job.numbers.size()) return {*job.permitted, true};
    Result<GpuSet> numbered = job.by_number;
    if (numbered && job.permitted && !std::ranges::includes(*job.permitted, *numbered))
        numbered = fail("the job may not open the GPUs that gres.conf's order gives it");
    // Some programs open every GPU that they can see, and work on one.
    if (numbered && (std::ranges::includes(*numbered, job.used) || std::ranges::includes(job.used, *numbered)))
        return {numbered};
    if (job.used.size() == job.numbers.size()) return {job.used, false, true};
    if (numbered) numbered = fail("the job's processes run on other GPUs than gres.conf's order gives it");
    return {numbered, false, true};
}

// As with shards and MPS.
bool share_by_slurm(const GpuEvidence& a, const GpuEvidence& b) {
    return std::ranges::find_first_of(a.numbers, b.numbers) != a.numbers.end();
}

// Where Slurm confines no job, a user can run on any GPU. So a job's processes never win it one that another may hold.
bool is_disputed(std::size_t gpu, const GpuEvidence& job, const GpuGuess& own, const GpuEvidence& other,
                 const GpuGuess& others) {
    if (own.certain || share_by_slurm(job, other)) return false;
    const bool other_claims = others.gpus && others.gpus->contains(gpu);
    if (other_claims && others.certain) return true;
    if (!own.strays) return !job.used.contains(gpu) && others.strays && other.used.contains(gpu);
    return other_claims && (other.used.contains(gpu) || !job.held.contains(gpu));
}

}  // namespace

std::vector<Result<GpuSet>> identify_gpus(const std::vector<GpuEvidence>& jobs) {
    const std::vector<GpuGuess> guesses = to_vector(jobs, guess_for);
    std::vector<Result<GpuSet>> verdicts;
    for (std::size_t i = 0; i < jobs.size(); ++i) {
        Result<GpuSet>& verdict = verdicts.emplace_back(guesses[i].gpus);
        for (const std::size_t gpu : guesses[i].gpus.value_or(GpuSet{})) {
            for (std::size_t other = 0; other < jobs.size(); ++other) {
                if (other != i && is_disputed(gpu, jobs[i], guesses[i], jobs[other], guesses[other]))
                    verdict = fail("this job and another seem to have the same GPU");
            }
        }
    }
    return verdicts;
}

}  // namespace sjoule
