#pragma once

#include "site/plan/savings_plan.hpp"
#include "site/report/site_account.hpp"

namespace sjoule {

// A row of `sjoule usage`. Its cost has no cooling.
struct SiteProject {
    Text account;
    std::int64_t jobs = 0;
    Real core_hours;
    Real gpu_hours;
    Real kwh;
    Real cost;
    Real carbon_grams;
    Real wasted_kwh;
    bool is_estimate = false;
    bool is_lower_bound = false;
    bool lacks_prices = false;  // For some or all of its energy.
    bool lacks_carbon = false;

    SiteProject& operator+=(const SiteProject& other);
};

struct SitePeriod {
    std::optional<WallTime> since;
    std::optional<WallTime> until;
    Real recorded_share;  // Of its time. A lull of over a week counts as missing.
    SiteFigures figures;
};

struct SiteCluster {
    Text cluster;
    double pue = 1;
    Text currency;
    SiteFigures figures;
};

struct SickNode {
    Text cluster;
    std::string node;
    std::string id;
    std::string text;
    Real watts;  // What it draws beyond what it should.
};

struct SiteReport {
    Text name;
    WallTime made;
    Text currency;
    Text intensity_source;
    SitePeriod period;
    std::optional<SitePeriod> year_before;
    std::vector<SiteMonth> months;
    std::vector<SiteCluster> clusters;
    std::vector<SiteProject> projects;  // By energy.
    std::vector<Lever> savings;
    std::vector<SickNode> sick_nodes;  // They are of the time when the report was made.
    std::vector<std::string> notes;
};

struct SiteQuestion {
    Period period;
    TimeZone zone;
    WallTime now;
    Real price_per_kwh{};  // These two are in place of the site's.
    Real pue{};
    Count nodes{};
    std::optional<WallTime> read_since{};  // The source has only some of the jobs from before then.
    bool lacks_jobs = false;               // It has only some of the period's jobs too.
    bool with_details = true;              // Projects and the plan are not for everyone.
    std::string source_options{};          // These three are as in PlanInputs.
    std::string grid_options{};
    bool has_policy_rules = false;
    std::function<void(double)> on_progress{};
};

SiteReport report_on_site(const JobSource& source, const SiteLedger& ledger, const SiteQuestion& question);

// The reports must be of one period, and each of one cluster that has a name.
SiteReport add_clusters(const std::vector<SiteReport>& reports);

// How much a figure grew in a year, as a share. It is empty unless both periods are known well enough to compare.
Real change_in_a_year(const SiteReport& report, Real (*figure_of)(const SiteFigures&));

}  // namespace sjoule
