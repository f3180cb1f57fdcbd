#pragma once

#include "site/plan/site_records.hpp"

// What each job offers to the levers. A job's waste belongs to one lever, and only the rest of its energy can be
// slowed.
namespace sjoule {

enum class WasteKind : std::uint8_t { failure, idle_gpus, idle_cpus, none };

struct JobWaste {
    std::uint64_t script = 0;         // It is the same for jobs of one user and name.
    std::uint32_t user = 0;           // A hash.
    std::uint32_t limit_seconds = 0;  // 0 is unknown.
    WasteKind kind = WasteKind::none;
    bool has_completed = false;
    bool must_recur = false;  // Its waste counts only if the script's last job had the same.
    // The records show whether it has waste of each kind.
    bool shows_state = false;
    bool shows_use = false;  // Of its GPUs if it has any, and otherwise of its CPUs.
    bool was_delayed = false;
    bool is_measured = false;

    float joules = 0;
    float work_joules = 0;  // The part above the idle power of its hardware.
    float error = 1;        // They are wrong by at most this factor.
    float modelled_joules = 0;
    float intensity = -1;  // Below 0 is unknown.

    // What its lever would remove.
    float removed_work_joules = 0;
    float freed_joules = 0;  // The idle energy of the hardware that it would give back.
    float freed_core_hours = 0;
    float freed_gpu_hours = 0;
    bool frees_nodes = true;  // If not, it gives back a part of each node, which only a shared node can use.
    float most_joules = 0;    // Everything that may be waste of its kind.

    float slowing_saves = 0;  // The share of its other energy that --energy-save would save.
};

// A policy ends a job with idle GPUs after its default warm-up and grace.
constexpr std::chrono::minutes time_until_cancelled{90};

JobWaste waste_in(const JobSummary& job, const RecordedJob& recorded, const Settings& settings);

// Takes back what the levers would remove of a job, if it must recur and did not.
void keep_recurring_waste(std::vector<JobWaste>& wastes, const SiteRecords& records);

}  // namespace sjoule
