#pragma once

#include <map>

#include "jobs/totals/array_summary.hpp"
#include "jobs/totals/job_order.hpp"

namespace sjoule {

// An attempt, or the sums of a folded array.
struct JobRow {
    std::string id;  // Also "19_[2-10%3]", or "19_*" for a folded array.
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
    Real cpu_efficiency;
    Real memory_efficiency;
    Real gpu_utilization;
    Count array;  // Its array's place in JobList::arrays.
};

struct JobList {
    JobOrder order = JobOrder::time;
    bool arrays_folded = false;
    std::vector<JobRow> rows;
    std::int64_t more_rows = 0;
    std::vector<ArraySummary> arrays;  // Each that has a row, whole, in the rows' order.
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
    // By number and owner, since a dump of several clusters or years can use a number twice.
    std::map<std::pair<std::uint32_t, std::string>, ArrayTasks> arrays_;
};

}  // namespace sjoule
