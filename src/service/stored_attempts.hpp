#pragma once

#include "service/accounted_attempts.hpp"
#include "store/store.hpp"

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
        std::vector<const AccountedJob*> records;
        records.reserve(accounting.jobs.size());
        for (const AccountedJob& record : accounting.jobs) records.push_back(&record);
        attempts = gather_attempts(slurm_jobs, std::move(parts), records, accounting);
    }
};

}  // namespace sjoule
