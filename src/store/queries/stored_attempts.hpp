#pragma once

#include "core/model/accounted_checks.hpp"
#include "core/model/ranges.hpp"
#include "core/model/resized_job.hpp"
#include "jobs/merge/accounted_attempts.hpp"
#include "jobs/merge/overlay.hpp"
#include "store/database/anonymise.hpp"
#include "store/database/person.hpp"
#include "store/database/store.hpp"
#include "store/queries/node_interval.hpp"

namespace sjoule {

// Every attempt that the store has under some keys, from all three of its sources.
struct StoredAttempts {
    AccountedHistory accounting;  // The attempts point into it.
    std::vector<Attempt> attempts;

    StoredAttempts(const StoreReader& store, const std::set<JobKey>& keys, std::vector<NodeUsage> live = {},
                   const NodeInterval& nodes = {}) {
        std::vector<SlurmJob> slurm_jobs;
        std::vector<NodeUsage> parts;
        for (const JobKey key : keys) {
            store.add_accounted(key, accounting);
            if (key <= 0) continue;
            const auto raw_id = static_cast<RawJobId>(key);
            for (SlurmJob& job : store.slurm_jobs(raw_id)) slurm_jobs.push_back(std::move(job));
            std::vector<NodeUsage> own = nodes.is_all() ? store.usages(raw_id) : parts_on(store, raw_id, nodes);
            if (parts.empty()) parts.swap(own);
            std::ranges::move(own, std::back_inserter(parts));
        }
        const bool has_live_parts = !live.empty();
        overlay_parts(parts, std::move(live));
        // An agent keeps an ended job for a while, with all of its names.
        for (NodeUsage& part : parts) {
            if (has_live_parts && store.is_erased(owner_of(part))) anonymise(part);
        }
        gather(slurm_jobs, std::move(parts));
    }

    // Of a job that has only that record. Its texts must outlive this.
    StoredAttempts(const AccountedJob& record, const std::vector<AccountedStep>* steps) {
        accounting.jobs.push_back(record);
        if (steps != nullptr) {
            accounting.jobs.back().step_list = 0U;
            accounting.step_lists.push_back(*steps);
        }
        gather({}, {});
    }

private:
    void gather(const std::vector<SlurmJob>& slurm_jobs, std::vector<NodeUsage> parts) {
        // Each time, since an earlier release may have stored them.
        for (AccountedJob& job : accounting.jobs) reject_impossible_figures(job);
        join_pieces(accounting);
        for (AccountedJob& job : accounting.jobs) take_gpus_from_queue(slurm_jobs, job);
        const auto records = to_vector(std::as_const(accounting.jobs), pointer_to);
        attempts = gather_attempts(slurm_jobs, std::move(parts), records, accounting);
    }
};

// Reading a part's series costs about as much as four hours of them, however short the job.
constexpr Duration least_cost_of_reading = 4h;
inline Duration cost_of_reading(const NodeUsage& part) { return part.until - part.first_seen + least_cost_of_reading; }

// What one answer may spend on that.
constexpr Duration most_node_time = 1000h;
constexpr std::size_t most_parts_with_series = most_node_time / least_cost_of_reading;

}  // namespace sjoule
