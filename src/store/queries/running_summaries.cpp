#include "store/queries/running_summaries.hpp"

#include "store/queries/stored_attempts.hpp"

namespace sjoule {

void scan_unsummarised(const StoreReader& store, const SummaryScan& wanted, RunningSummaries* cache, WallTime cutoff,
                       const SummariseAttempts& summarise, const VisitSummary& visit) {
    for (const auto& [key, revision] : store.revisions(wanted)) {
        if (cache == nullptr) {
            summarise(key, StoredAttempts{store, {key}}, visit);
            continue;
        }
        const auto make = [&, key = key](CutoffRange& range) {
            const StoredAttempts stored{store, {key}};
            for (const Attempt& attempt : stored.attempts) {
                // With no readings, its run time follows the clock.
                if (attempt.parts.empty() && attempt.start() && !is_final(attempt.slurm->state)) range.clear();
                for (const NodeUsage& part : attempt.parts) range.add_node(part.until);
            }
            std::vector<JobSummary> summaries;
            summarise(key, stored, [&](const JobSummary& job) { summaries.push_back(job); });
            return summaries;
        };
        const auto summaries = cache->get(store, key, revision, cutoff, make);
        for (const JobSummary& job : *summaries) visit(job);
    }
}

}  // namespace sjoule
