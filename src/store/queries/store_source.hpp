#pragma once

#include "jobs/merge/job_source.hpp"
#include "store/queries/running_summaries.hpp"

namespace sjoule {

// The hub's jobs: stored summaries, and fresh ones of the jobs that run or have just changed. It asks no node, so a
// running job's figures are those of its last batch.
class StoreSource final : public JobSource {
public:
    StoreSource(const StoreReader& store, Site site, WallTime now, RunningSummaries* running = nullptr);

    void scan(const JobFilter& filter, const Viewer* owner, const VisitSummary& take) const override;
    void scan_in_groups(const JobFilter& filter, const GroupVisitor& groups, const VisitSummary& take) const override;
    void visit_job(JobHandle handle, const VisitSummary& take) const override;
    [[nodiscard]] std::vector<Job> whole_jobs(JobHandle handle) const override;
    [[nodiscard]] IntensitySeries intensities() const override;
    [[nodiscard]] std::string intensity_source() const override;
    [[nodiscard]] std::string usual_cluster() const override { return site().settings.slurm.cluster; }

private:
    [[nodiscard]] VisitSummary with_prices(const VisitSummary& take) const;
    void visit_stored(const SummaryScan& wanted, const VisitSummary& visit) const;
    void visit_unsummarised(const SummaryScan& wanted, const VisitSummary& visit) const;

    const StoreReader& store_;
    WallTime now_;
    RunningSummaries* running_;
    // A job that requeues itself has thousands of attempts, and to read one of them is to read all.
    mutable std::map<JobKey, std::shared_ptr<const StoredAttempts>> attempts_of_requeued_;
    mutable std::map<JobKey, std::shared_ptr<const std::vector<JobSummary>>> summaries_of_requeued_;
};

// Stores the summaries of a job that has none, and that no longer runs.
void keep_summaries(StoreWriter& store, JobKey key, const StoredAttempts& stored, const Settings& settings,
                    WallTime now);

// Stores the summaries of up to `most` jobs that have changed and no longer run. False if none is left to do.
bool settle_summaries(StoreWriter& store, const Settings& settings, WallTime now, int most);

// Has every summary made again if the settings that decide them are not those that they were made with.
void outdate_summaries_if_needed(StoreWriter& store, const Settings& settings);

}  // namespace sjoule
