#pragma once

#include "core/model/energy.hpp"
#include "core/model/hook_event.hpp"

// What an agent leaves for its successor on the same boot, whose monotonic clock is the same.
namespace sjoule {

struct SavedCounter {
    std::string meter;
    Microjoules counter;
    std::int64_t epoch = 0;
};

// The node's ledger, as far as it was settled.
struct SavedLedger {
    MonoTime until;
    std::chrono::milliseconds wall_less_mono{};
    std::optional<Duration> node_cpu_time;
    std::vector<SavedCounter> counters;
    std::vector<Baseline> baselines;
};

struct StepProcesses {
    int stepd_pid = 0;
    std::optional<int> task_pid;
};

struct SavedStep {
    StepUsage usage;
    MonoTime start;
    std::optional<MonoTime> end;
    Reaped reaped;
    std::vector<int> slurm_gpus;
    StepProcesses processes{};
};

struct SavedMeter {
    std::string meter;
    MeterAccount now;
    MeterAccount at_last_row;
    bool is_source = false;
};

using SeriesTotals = std::map<std::pair<Metric, std::string>, std::int64_t>;

struct SavedJob {
    NodeUsage usage;
    MonoTime start;
    std::optional<MonoTime> end;
    std::chrono::milliseconds wall_less_mono{};
    Duration interval{};
    MonoTime last_row;
    Consumption ended_steps_and_peaks;
    Duration without_cores{};
    bool is_suspended = false;
    std::vector<SavedMeter> lines;
    SeriesTotals series_totals;
    std::vector<SavedStep> steps;

    // What Slurm has told of it.
    std::optional<HookEvent> prolog;
    std::vector<int> cores;
    int shards = 0;
    bool hub_told_shards = false;
    bool shared_node = false;
    std::optional<MonoTime> limit_anchor;
    std::optional<MonoTime> winding_down_since;
    SlowdownRequest slowdown_request{};
};

struct Checkpoint {
    std::string boot_id;
    std::string node;
    MonoTime written;
    // All up to the ledger's time that no earlier batch has, encoded. It may have been sent, and a repeat does no harm.
    std::string batch;
    SavedLedger ledger;
    std::vector<SavedJob> jobs;
};

}  // namespace sjoule
