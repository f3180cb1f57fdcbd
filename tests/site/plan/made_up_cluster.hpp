#pragma once

#include <cstdint>
#include <string>
#include <vector>

// A cluster with a scheduler and a power model of its own. It shares no code with the plan, whose truth it gives.
// Times are seconds from the start of the year.
namespace sjoule::test {

constexpr std::int64_t made_up_year_seconds = std::int64_t{365} * 86400;
constexpr int cores_of_a_cpu_node = 64;
constexpr int cores_of_a_gpu_node = 32;
constexpr int gpus_of_a_gpu_node = 4;

struct MadeUpSite {
    std::string name;
    int cpu_nodes = 0;
    int gpu_nodes = 0;
    double load = 0;
    bool whole_nodes = false;  // Every job has its nodes to itself, and Slurm records their energy.
    // Its hardware's true power, beside that of sjoule's default model.
    double idle_factor = 1;
    double work_factor = 1;
    double usual_hours = 10;  // Of a job.
};

enum class Planted : std::uint8_t {
    nothing,
    bug,            // It fails, and would not have if its owner had tested it.
    broken_node,    // It fails, and nobody could have helped that.
    forgotten,      // It holds GPUs and does nothing.
    needless_gpus,  // It works on its CPUs alone.
    hang,           // Its GPUs work, and then it waits for its time limit.
    too_many_cpus
};

struct MadeUpJob {
    int script = 0;
    Planted waste = Planted::nothing;
    std::int64_t submit = 0;
    std::int64_t seconds = 0;
    std::int64_t working_seconds = 0;  // The first part of its run.
    std::int64_t limit_seconds = 0;
    std::int64_t usual_seconds = 0;  // Of its script.
    int nodes = 1;
    // On each node.
    int cpus = 1;
    int gpus = 0;
    double busy_cpus = 0;
    double gpu_use = 0;
    double power_cut = 0;  // The share of its power above idle that a lower clock takes away.
    bool is_slowed = false;
};

struct MadeUpRun {
    std::int64_t start = 0;
    std::vector<int> nodes;  // Those with GPUs come after the others.
};

// The amounts are of the year alone.
struct MadeUpOutcome {
    std::vector<MadeUpRun> runs;
    double kwh = 0;
    double idle_kwh = 0;  // Of the hardware that no job held, with every node up.
    double grams = 0;     // With every node up.
};

double idle_watts_of(const MadeUpSite& site, double cpus, double gpus);
double work_watts_of(const MadeUpSite& site, const MadeUpJob& job);

// `grid` has an intensity for each hour of the year.
MadeUpOutcome run_made_up_jobs(const MadeUpSite& site, const std::vector<MadeUpJob>& jobs,
                               const std::vector<double>& grid, bool powers_down);

}  // namespace sjoule::test
