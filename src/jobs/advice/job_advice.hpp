#pragma once

#include "core/model/job.hpp"
#include "core/model/job_summary.hpp"
#include "core/model/partition.hpp"
#include "jobs/advice/advice_settings.hpp"

namespace sjoule {

// What advice needs to know beyond the published record. Empty is unknown.
struct AdviceFacts {
    bool asked_all_memory = false;  // --mem=0
    Demand demand;
    bool node_size_known = true;  // If not, its partition's nodes may be larger than their shape says.
    bool heterogeneous = false;   // It had several components or sizes, which no single line of options describes.
    bool ids_only = false;        // The advice is the same, but its texts stay empty.

    // For a job known only from Slurm's accounting, whose `gpus` and `nodes` lists are empty.
    bool from_accounting = false;
    std::string gpu_type;
    bool has_gpu_parts = false;  // Shards, or parts of MPS.
    Real gpu_peak_utilization;   // A high-water mark: a low one shows idleness, and a high one proves nothing.
    Real held_joules;            // The model's figure for holding its hardware, where Slurm's energy has no parts.
};

// Worst first.
std::vector<Advice> advise_on_job(const Job& job, const AdviceFacts& facts, const Partitions& partitions,
                                  const AdviceSettings& settings);

}  // namespace sjoule
