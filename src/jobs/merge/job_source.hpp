#pragma once

#include "core/model/intensity.hpp"
#include "core/model/job.hpp"
#include "jobs/merge/access.hpp"
#include "jobs/merge/site.hpp"
#include "jobs/totals/job_filter.hpp"
#include "jobs/totals/prices.hpp"

namespace sjoule {

// Many jobs: the hub's store, or what sacct printed.
class JobSource {
public:
    explicit JobSource(Site site) : site_{std::move(site)}, prices_{varying_prices(site_.settings.site)} {}
    JobSource(const JobSource&) = delete;
    JobSource& operator=(const JobSource&) = delete;
    virtual ~JobSource() = default;

    // Visits at least the jobs that match, and with an `owner` at least those of them that are his or hers.
    virtual void scan(const JobFilter& filter, const Viewer* owner, const VisitSummary& visit) const = 0;
    // As a scan without an owner, but some jobs may come in groups. Each group's jobs are within the filter's period.
    virtual void scan_in_groups(const JobFilter& filter, const GroupVisitor&, const VisitSummary& visit) const {
        scan(filter, nullptr, visit);
    }
    // It visits nothing if there is no such job any more.
    virtual void visit_job(JobHandle handle, const VisitSummary& visit) const {
        scan({}, nullptr, [&](const JobSummary& job) {
            if (job.handle == handle) visit(job);
        });
    }
    // More than one for the waiting tasks of an array.
    [[nodiscard]] virtual std::vector<Job> whole_jobs(JobHandle handle) const = 0;
    // Those by which its jobs' carbon was counted.
    [[nodiscard]] virtual IntensitySeries intensities() const = 0;
    // Whose those are: "NESO".
    [[nodiscard]] virtual std::string intensity_source() const = 0;
    // That of the jobs whose summaries name none. Empty is unknown.
    [[nodiscard]] virtual std::string usual_cluster() const { return {}; }

    [[nodiscard]] const Site& site() const { return site_; }
    // Those that its summaries are priced by, if prices vary by time. One question has one set of prices throughout.
    [[nodiscard]] const std::shared_ptr<const PriceSeries>& prices() const { return prices_; }

private:
    Site site_;
    std::shared_ptr<const PriceSeries> prices_;
};

}  // namespace sjoule
