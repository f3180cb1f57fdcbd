#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/model/baseline.hpp"
#include "core/model/energy.hpp"
#include "core/model/file_use.hpp"
#include "core/model/note.hpp"
#include "core/model/saving.hpp"
#include "core/model/series.hpp"
#include "core/model/slurm_job.hpp"

namespace sjoule {

struct Consumption {
    std::optional<Duration> cpu_time;
    std::optional<std::int64_t> peak_memory_bytes;  // Anonymous plus shared.
    std::optional<std::int64_t> peak_cache_bytes;
    std::optional<std::int64_t> oom_kills;
    std::optional<std::int64_t> read_bytes;
    std::optional<std::int64_t> write_bytes;
    std::optional<std::int64_t> memory_bound_bytes{};  // The most that it can have needed, with the files in use.

    // For work on different nodes, whose memory adds up.
    void add_alongside(const Consumption& other);
    // For work that may not have overlapped, of whose peaks only the higher is certain.
    void add_in_turn(const Consumption& other);
    bool operator==(const Consumption&) const = default;
};

// What a parent knows for certain of the children that it has waited for.
struct Reaped {
    Duration cpu_time{};
    std::int64_t largest_resident_bytes = 0;
    std::optional<std::int64_t> read_bytes;
    std::optional<std::int64_t> write_bytes;

    bool operator==(const Reaped&) const = default;
};

struct StepUsage {
    std::string id;  // "0", "batch", "extern" or "interactive".
    WallTime start;
    WallTime until;
    bool ended = false;
    int cores = 0;
    std::optional<int> wait_status;
    Consumption consumption;
    EnergyShare energy;
    Duration suspended{};
    std::string counters{};  // For decode_counters().
    std::string name{};      // From `srun -J`.

    bool operator==(const StepUsage&) const = default;
};

struct GpuUsage {
    std::string uuid;
    std::string model;
    std::optional<int> slurm_index;
    double idle_watts = 0;
    std::optional<double> limit_watts;
    std::optional<Microjoules> energy;
    Duration metered{};
    Duration busy{};
    Duration watched{};  // The time over which `busy` is known.
    std::optional<std::int64_t> peak_memory_bytes;
    double share = 1;  // Of its board. The watts above are this share's too.
    Duration sm_busy{};
    Duration sm_watched{};
    std::string meter{};  // Its board's, which names the series of energy.
    bool modelled = false;

    [[nodiscard]] Quality quality() const {
        if (modelled) return Quality::estimated;
        return share < 1 ? Quality::apportioned : Quality::measured;
    }
    bool operator==(const GpuUsage&) const = default;
};

// The start of a phase, as a task on this node marked it, with what the part had used by then.
struct PhaseMark {
    std::string name;
    std::string step;  // As the task gave it. Tasks of one step share their marks.
    WallTime at;
    EnergyShare energy{};
    Duration suspended{};
    Duration gpu_busy{};  // Summed over its GPUs, as is the next.
    Duration gpu_watched{};
    // The totals are interpolated between these two readings.
    Duration since_reading{};
    Duration until_reading{};

    bool operator==(const PhaseMark&) const = default;
};

// One node's cumulative account of one attempt, which (node, raw id, first seen) names.
struct NodeUsage {
    std::string node;
    JobIdentity identity;
    WallTime first_seen;
    WallTime until;
    bool ended = false;
    bool saw_prolog = false;  // If not, the agent met the job part-way and lacks what came before.
    int cores = 0;
    int threads_per_core = 1;
    int gpu_count = 0;
    std::optional<std::int64_t> allocated_memory_bytes;
    Consumption consumption;
    EnergyShare energy;
    std::vector<GpuUsage> gpus;
    std::vector<StepUsage> steps;
    std::vector<std::string> sources;
    std::vector<Note> notes;        // Why a figure is estimated or absent.
    std::optional<Note> shortfall;  // How these figures are incomplete, to follow the node's name.
    int job_node_count = 0;         // The prolog's list of nodes may be shorter.
    Duration suspended{};
    std::optional<std::int64_t> slurm_queries{};  // Known whenever `files` are.
    std::vector<FileSystemUse> files{};
    std::vector<Traffic> traffic{};
    bool has_node_alone = false;
    // The square of the number of busy CPUs, integrated over seconds. It tells bursts from steady work.
    std::optional<double> squared_cpu_seconds{};
    std::vector<PhaseMark> marks{};
    bool marks_sent_earlier = false;     // An update leaves them out until they change.
    std::optional<double> units_done{};  // The highest that the job has reported here.
    std::string cpu_model{};
    std::optional<PartSaving> saving{};  // Empty unless the job, or the site for it, accepted a slowdown.

    bool operator==(const NodeUsage&) const = default;
};

// The part's totals at its last reading, as a mark without a name.
PhaseMark totals_of(const NodeUsage& part);

// The totals so far, with the steps, points and quarter hours that are new since the last update.
struct UsageUpdate {
    NodeUsage usage;
    std::vector<Series> series;
    std::map<WallTime, Microjoules> quarters;

    bool operator==(const UsageUpdate&) const = default;
};

// All that an agent has to tell since its last batch. (node, epoch, sequence) names it.
struct Batch {
    std::string node;
    std::int64_t epoch = 0;
    std::int64_t sequence = 0;
    std::vector<UsageUpdate> jobs;
    std::vector<LedgerSpan> ledger;
    std::vector<Baseline> baselines;  // Now and then. The hub keeps those that were learned, and offers better ones.

    bool operator==(const Batch&) const = default;
};

// What the hub has learned from Slurm of a job that a node still counts as running.
struct JobNews {
    RawJobId raw_id = 0;
    WallTime first_seen;
    bool ended = false;
    std::optional<WallTime> time_limit_at;
    int shards = 0;  // Of GPUs, on this node.

    bool operator==(const JobNews&) const = default;
};

// Numbered steps do a job's work; the batch, extern and interactive steps stand around them.
bool is_numbered_step(std::string_view id);

}  // namespace sjoule
