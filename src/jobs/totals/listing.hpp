#pragma once

#include <map>
#include <tuple>

#include "core/model/site.hpp"
#include "jobs/totals/array_summary.hpp"
#include "jobs/totals/job_order.hpp"
#include "jobs/totals/ratios.hpp"

namespace sjoule {

// An attempt, or the sums of a folded array.
struct JobRow {
    std::string id;  // Also "19_[2-10%3]", or "19_*" for a folded array.
    Text cluster;
    Text name;
    Text user;
    std::optional<JobState> state;  // "mixed" for a folded array whose tasks differ.
    std::optional<WallTime> start;
    Real elapsed_seconds;
    Real joules;
    std::optional<Quality> quality;  // The weakest.
    bool maybe_without_gpus = false;
    bool maybe_shared = false;
    bool partly_read = false;
    Real wasted_joules;
    bool partly_judged = false;  // Its waste lacks some of the run, or some of its tasks.
    Real cpu_efficiency;
    Real memory_efficiency;
    Real gpu_utilization;
    Real gpu_peak_utilization;  // An upper bound, in place of the mean.
    // How much of a folded array each of those rests on.
    double cpu_basis = 1;
    double memory_basis = 1;
    double gpu_basis = 1;
    Count array;          // Its array's place in JobList::arrays.
    Real carbon_grams{};  // Before the site's PUE.
    bool lacks_some_carbon = false;
    // These two are only for prices that vary by time.
    Real cost{};
    bool lacks_some_cost = false;
    Count attempt{};                        // Its restart count, if the job was requeued.
    std::vector<StateCount> task_states{};  // Of a folded array.

    [[nodiscard]] Ratio cpu() const { return {cpu_efficiency, cpu_basis}; }
    [[nodiscard]] Ratio memory() const { return {memory_efficiency, memory_basis}; }
    [[nodiscard]] Ratio gpu() const {
        return {gpu_utilization ? gpu_utilization : gpu_peak_utilization, gpu_basis, {}, !gpu_utilization};
    }
};

struct JobList {
    JobOrder order = JobOrder::time;
    bool arrays_folded = false;
    std::vector<JobRow> rows;
    std::int64_t more_rows = 0;
    std::vector<ArraySummary> arrays;  // Each that has a row, whole, in the rows' order.
    bool several_clusters = false;
    Real price_per_kwh{};
    std::string currency{};
    double pue = 1;
    Tally total{};  // Of the rows that were left out too.
    bool prices_vary = false;

    // What its costs and its carbon need of the site's settings.
    [[nodiscard]] SiteSettings site() const;
    void set_site(const SiteSettings& settings);
};

// Keeps the latest or the largest `most_rows`, or all if that is 0.
class JobListing {
public:
    JobListing(JobOrder order, std::size_t most_rows, bool fold_arrays);

    void add(const JobSummary& job);
    JobList finish() &&;

private:
    struct Candidate {
        JobRow row;
        ArrayTasks* array = nullptr;
    };

    ArrayTasks& array_of(const JobSummary& job);

    JobOrder order_;
    bool fold_arrays_;
    TopN<Candidate> rows_;
    Tally total_;
    Text first_cluster_;
    bool several_clusters_ = false;
    // By number, owner and cluster, since a dump of several clusters or years can use a number twice.
    std::map<std::tuple<std::uint32_t, std::string, Text>, ArrayTasks> arrays_;
};

}  // namespace sjoule
