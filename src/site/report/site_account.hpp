#pragma once

#include "site/plan/idle_estimate.hpp"
#include "site/report/site_figures.hpp"
#include "site/report/site_ledger.hpp"

namespace sjoule {

struct SiteMonth {
    std::string month;  // "2026-01"
    SiteFigures figures{};
};

// Adds up a site's energy month by month, and gives each amount the price and the intensity of its own time.
// A node's energy is from its ledger once that has begun, and from accounting and the model before. So no joule is
// counted twice.
class SiteAccount {
public:
    SiteAccount(const TimeSpan& period, const TimeZone& zone, const SiteSettings& site, const IntensitySeries& grid,
                const ClusterFacts& cluster);

    // It takes only what no ledger has of the job.
    void add_job(const JobSummary& job);
    // Call it after the last job.
    void add_ledger(const SiteLedger& ledger);
    void add_idle(const IdleEstimate& estimate);

    // `records` are the times that the records reach over.
    [[nodiscard]] std::vector<SiteMonth> months(const std::vector<TimeSpan>& records) const;
    [[nodiscard]] SiteFigures total() const;
    [[nodiscard]] bool has_unmetered_jobs() const;

private:
    struct Month {
        TimeSpan span;
        std::string label;
        SiteFigures figures{};
        bool has_unmetered_jobs = false;
        double estimated_in_jobs = 0;  // In joules, of the jobs that agents measured.
    };

    [[nodiscard]] std::span<Month> months_of(const TimeSpan& span);
    void note_estimate(const JobSummary& job);
    static void add_coverage(Month& month, const SiteLedger& ledger);
    // `share` of the job ran on nodes whose ledger has only the time of `metered`.
    void add_job_outside(const JobSummary& job, const TimeSpan& run, const TimeSpan& metered, double share);
    void add_job_part(SiteFigures& figures, const JobSummary& job, double share,
                      const std::optional<TimeSpan>& span) const;
    void add_to_bill(SiteFigures& figures, double kwh, const std::optional<TimeSpan>& span, Real intensity = {}) const;

    const SiteSettings& site_;
    const IntensitySeries& grid_;
    const ClusterFacts& cluster_;
    WallTime first_metered_ = WallTime::max();
    std::vector<Month> months_;
    SiteFigures undated_;
};

}  // namespace sjoule
