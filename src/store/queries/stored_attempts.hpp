#pragma once

#include "core/model/accounted_checks.hpp"
#include "core/model/ranges.hpp"
#include "core/model/resized_job.hpp"
#include "jobs/merge/accounted_attempts.hpp"
#include "store/database/anonymise.hpp"
#include "store/database/person.hpp"
#include "store/database/store.hpp"

namespace sjoule {

// Every attempt that the store has under some keys, from all three of its sources.
struct StoredAttempts {
    AccountedHistory accounting;  // The attempts point into it.
    std::vector<Attempt> attempts;

    StoredAttempts(const StoreReader& store, const std::set<JobKey>& keys, const std::vector<UsageUpdate>& live = {}) {
        std::vector<SlurmJob> slurm_jobs;
        std::vector<NodeUsage> parts;
        for (const JobKey key : keys) {
            store.add_accounted(key, accounting);
            if (key <= 0) continue;
            for (SlurmJob& job : store.slurm_jobs(static_cast<RawJobId>(key))) slurm_jobs.push_back(std::move(job));
            for (NodeUsage& part : store.usages(static_cast<RawJobId>(key))) parts.push_back(std::move(part));
        }
        for (const UsageUpdate& update : live) overlay_part(parts, update.usage);
        // An agent keeps an ended job for a while, with all of its names.
        for (NodeUsage& part : parts) {
            if (!live.empty() && store.is_erased(owner_of(part))) anonymise(part);
        }
        // Each time, since an earlier release may have stored them.
        for (AccountedJob& job : accounting.jobs) reject_impossible_figures(job);
        join_pieces(accounting);
        for (AccountedJob& job : accounting.jobs) take_gpus_from_queue(slurm_jobs, job);
        const auto records = to_vector(std::as_const(accounting.jobs), pointer_to);
        attempts = gather_attempts(slurm_jobs, std::move(parts), records, accounting);
    }
};

// Reading a part's series costs about as much as four hours of them, however short the job.
inline Duration cost_of_reading(const NodeUsage& part) { return part.until - part.first_seen + 4h; }

// What one answer may spend on that.
constexpr Duration most_node_time = 1000h;

}  // namespace sjoule
