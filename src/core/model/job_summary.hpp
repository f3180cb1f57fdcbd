#pragma once

#include <functional>

#include "core/model/file_use.hpp"
#include "core/model/job_record.hpp"
#include "core/model/workflow_labels.hpp"

namespace sjoule {

// How a source of summaries finds the whole job again.
struct JobHandle {
    std::int64_t key = 0;
    std::int64_t attempt = 0;

    auto operator<=>(const JobHandle&) const = default;
};

// What advice must know before it changes a job's request. Empty is unknown.
struct Demand {
    std::string options;  // As in SlurmJob.
    std::optional<bool> is_batch;
    Count step_tasks;  // From accounting, which does not have the job's own number of tasks.
    std::optional<bool> steps_overlap;
    Count threads_per_core;   // How many of Slurm's CPUs make a core.
    Real rms_cpus;            // The root mean square of its busy CPUs, as if each node were like its busiest.
    Count node_bytes;         // The most memory that it can have needed on any node.
    Real memory_share;        // The same as a share of a limit: a node's, or a step's where the steps divide that.
    bool is_sampled = false;  // `node_bytes` is Slurm's peak, which can miss a spike.
    bool ran_out_of_memory = false;
    Count gpu_bytes;  // The highest peak of any of its GPUs.
};

// One node's part of a job on several, each as a weight beside the other nodes'.
struct NodePortion {
    float cpus = 0;
    float gpus = 0;
    float energy = 0;
};

// What lists, totals and advice across jobs need beyond the record. The whole job has it only in its details.
struct SummaryFigures {
    JobHandle handle;
    std::int64_t tasks = 1;  // How many jobs it stands for.
    std::optional<std::uint32_t> uid;
    Count node_peak_bytes;       // On its fullest node.
    bool maybe_shared = false;   // Its energy is Slurm's, for nodes that other jobs may have been on too.
    bool partly_read = false;    // Its energy lacks a twentieth of the run, or more.
    bool may_lack_gpus = false;  // Its energy is from accounting, and nothing shows that it includes its GPUs.

    // Of its GPUs that were metered. A slice's watts are scaled to a whole board.
    std::int64_t metered_gpus = 0;
    std::int64_t gpus_under_threshold = 0;

    Real intensity;            // The grid's, as a mean over its energy.
    Real intensity_at_submit;  // The same had it started then, if it waited for a cleaner time.
    bool by_forecast = false;
    // The mean over its run, where the price varies by time. It is not stored, so that a corrected price counts at
    // once.
    Real price_per_kwh{};

    Burdens burdens{};  // 0 where unknown.
    Demand demand;

    WorkflowLabels workflow{};
    std::string hostlist{};           // In Slurm's short form.
    bool has_written_energy = false;  // Its energy from accounting is its own share, and not that of whole nodes.
    std::vector<NodePortion> node_portions{};  // In the order of `hostlist`. Empty if the nodes count alike.
};

// Of the record, a summary is sure to have only the members that summary_fields.hpp lists.
// NOLINTNEXTLINE(misc-multiple-inheritance): both bases are plain records.
struct JobSummary : JobRecord, SummaryFigures {};

using VisitSummary = std::function<void(const JobSummary&)>;

}  // namespace sjoule
