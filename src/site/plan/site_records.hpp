#pragma once

#include "site/plan/covered_time.hpp"
#include "site/plan/idle_estimate.hpp"
#include "site/plan/node_numbers.hpp"

// What the idle estimate and the plan keep of each job. It is small, so that millions fit in memory.
namespace sjoule {

// The hardware of a job by the site's model, as in jobs/merge/accounted_energy.cpp.
struct HeldHardware {
    float cpus = 0;  // This and the next are means from its start to its end.
    float gpus = 0;
    float cpu_idle_watts = 0;  // Of one CPU, and of one GPU.
    float gpu_idle_watts = 0;

    [[nodiscard]] double idle_watts() const { return double{cpus} * cpu_idle_watts + double{gpus} * gpu_idle_watts; }
};

struct RecordedJob {
    WallTime submit;
    TimeSpan run;
    HeldHardware held;
    std::uint32_t partition = 0;  // Its place in SiteRecords::partitions.
    std::uint32_t first_range = 0;
    std::uint32_t ranges = 0;  // It has none if the records do not name its nodes.
    std::uint32_t nodes = 0;   // 0 is unknown.
    bool is_steady = true;     // It was neither suspended nor resized.
    bool lists_gpus = false;   // Its number of GPUs is known.
    // Its energy is Slurm's, which includes the parts of its nodes that it did not hold.
    bool has_all_cpus = false;
    bool has_all_gpus = false;

    [[nodiscard]] double seconds() const { return to_seconds(run.to - run.from); }
};

struct RecordedPartition {
    std::string cluster;
    std::string name;
    PartitionShape shape;  // From sinfo or the settings.
    bool is_size_set = false;
};

struct SiteRecords {
    std::vector<RecordedJob> jobs;        // Those that ran, also some way outside the period.
    std::vector<std::uint32_t> by_start;  // Their places.
    std::vector<RecordedPartition> partitions;
    std::vector<NodeRange> ranges;
    NodeNumbers numbers;
    CoveredTime reach;    // Of all those jobs.
    CoveredTime covered;  // The part of that in the period.

    // Signs that the records are not those of a whole cluster.
    std::int64_t jobs_without_times = 0;
    bool is_of_one_user = false;
    double share_of_ids = 1;  // Slurm numbers its jobs in a row. The records have this share of those numbers.
    bool may_lack_gpus = false;

    [[nodiscard]] std::span<const NodeRange> ranges_of(const RecordedJob& job) const {
        return std::span{ranges}.subspan(job.first_range, job.ranges);
    }
    void for_each_node(const RecordedJob& job, auto&& visit) const {
        for (const NodeRange& range : ranges_of(job)) {
            for (std::uint32_t node = range.first; node < range.first + range.count; ++node) visit(node);
        }
    }
};

// `on_job` may be empty. It sees each of `jobs`, in their order.
SiteRecords read_site_records(const JobSource& source, const TimeSpan& period, const ClusterFacts& cluster,
                              const std::function<void(const JobSummary&, const RecordedJob&)>& on_job = {});

}  // namespace sjoule
