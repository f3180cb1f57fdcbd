#pragma once

#include "core/model/accounted_job.hpp"
#include "core/model/intensity.hpp"
#include "jobs/merge/answers.hpp"
#include "jobs/merge/attempts.hpp"
#include "jobs/merge/job_source.hpp"

namespace sjoule {

// The jobs that sacct printed.
class DumpSource final : public JobSource {
public:
    // `partitions` matter only to the advice in whole jobs.
    DumpSource(AccountedHistory history, const Settings& settings, Partitions partitions, GridIntensity grid = {},
               bool advice_ids_only = false);

    void scan(const JobFilter& filter, const Viewer* owner, const VisitSummary& visit) const override;
    [[nodiscard]] std::vector<Job> whole_jobs(JobHandle handle) const override;
    [[nodiscard]] IntensitySeries intensities() const override { return grid_.series; }
    [[nodiscard]] std::string intensity_source() const override { return grid_.source; }

    // What page_of_jobs() gives root.
    [[nodiscard]] std::vector<JobHandle> handles_for(const HistoryQuery& query) const;
    [[nodiscard]] std::optional<Job> find(const JobRequest& request) const;

private:
    [[nodiscard]] Job describe(const std::vector<Attempt>& attempts) const;

    AccountedHistory history_;
    GridIntensity grid_;
};

// The least that each partition's nodes must have, to have run these jobs.
Partitions partitions_shown_by(const AccountedHistory& history);

}  // namespace sjoule
