#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/model/energy.hpp"
#include "core/model/job_id.hpp"
#include "core/model/job_state.hpp"
#include "core/model/saving.hpp"

// What a whole job and its summary have in common. Throughout, an empty optional is unknown.
namespace sjoule {

using Count = std::optional<std::int64_t>;
using Real = std::optional<double>;
using Text = std::optional<std::string>;

inline Text known_text(std::string_view text) { return text.empty() ? Text{} : Text{text}; }
inline std::string_view view_of(const Text& text) { return text ? std::string_view{*text} : std::string_view{}; }
inline Real real(Count count) { return count ? Real{static_cast<double>(*count)} : std::nullopt; }

// A state, an outcome or an enumeration as users see it.
template <class T>
Text text_of(const std::optional<T>& value) {
    if (!value) return std::nullopt;
    if constexpr (std::is_enum_v<T>) {
        return std::string{name_of(*value)};
    } else {
        return to_string(*value);
    }
}

// The numbers of both are stored.
enum class Scope : std::uint8_t { node = 0, components = 1 };
enum class WasteCause : std::uint8_t { idle_cpus = 0, idle_gpus = 1, failure = 2 };

constexpr std::array<std::string_view, 2> scope_names{"node", "components"};
constexpr std::array<std::string_view, 3> waste_cause_names{"idle-cpus", "idle-gpus", "failure"};
constexpr const auto& names_of(Scope) { return scope_names; }
constexpr const auto& names_of(WasteCause) { return waste_cause_names; }

struct JoulesByQuality {
    std::array<Real, quality_names.size()> joules;

    Real& operator[](Quality quality) { return joules[index_of(quality)]; }
    const Real& operator[](Quality quality) const { return joules[index_of(quality)]; }
};

// A whole job has whole joules. The summary of an estimate keeps its fractions, so that totals do not add up roundings.
struct EnergyFigures {
    Real joules;
    Real cpu_joules;
    Real dram_joules;
    Real gpu_joules;
    Real rest_joules;
    Real held_joules;
    Real used_joules;
    Real meter_joules;
    std::optional<Quality> quality;  // The weakest.
    JoulesByQuality by_quality;
    std::optional<Scope> scope;
    Real coverage;
};

struct CpuFigures {
    Real seconds;
    Real efficiency;
};

struct MemoryFigures {
    Count peak_bytes;
    Count allocated_bytes;
    Real efficiency;
    Count cache_peak_bytes;
    Count oom_kills;
    Count upper_bound_bytes{};
};

struct IoFigures {
    Count read_bytes;
    Count write_bytes;
    Count file_opens;
    Count distinct_files;
    Count slurm_queries;
};

// What a job used, or one of its nodes or steps.
struct Resources {
    EnergyFigures energy;
    CpuFigures cpu;
    MemoryFigures memory;
    IoFigures io;
};

// Of all of a job's GPUs together.
struct GpuTotals {
    // How many it held, as a mean over its run, with a shard or a MIG slice as its fraction. GPU-hours count these.
    Real boards;
    Count shards;  // Only accounting gives them.
    Text type;
    Real utilization;         // The mean over the run.
    Real peak_utilization;    // Slurm's high-water mark, which is all that accounting has. The mean is at most this.
    Count memory_peak_bytes;  // The sum of each GPU's peak.
    Real mean_watts;          // Of one whole board, over those that were metered.
};

struct TimeFigures {
    Count limit_seconds;
    Real efficiency;
};

struct WasteFigures {
    Real joules;
    std::optional<WasteCause> cause;
};

// What the job reported with `sjoule mark --done`.
struct WorkFigures {
    Real units;
    Real joules_per_unit;
};

// The numbers of both are stored.
enum class SavingMethod : std::uint8_t { none = 0, ceiling = 1, tuner = 2 };
enum class SavingQuality : std::uint8_t { unknown = 0, estimated = 1, measured = 2 };

constexpr std::array<std::string_view, 3> saving_method_names{"none", "ceiling", "tuner"};
constexpr std::array<std::string_view, 3> saving_quality_names{"unknown", "estimated", "measured"};
constexpr const auto& names_of(SavingMethod) { return saving_method_names; }
constexpr const auto& names_of(SavingQuality) { return saving_quality_names; }

// All are empty unless the job accepted a slowdown. An error is half the width of the 95% confidence interval.
struct SavingFigures {
    Real allowed_slowdown;
    std::optional<SavingMethod> method;
    Real slowdown;
    Real slowdown_error;
    Real slowdown_bound;  // Where a clock ceiling was used, only this is known.
    Real joules;
    Real joules_error;
    std::optional<SavingQuality> quality;
    std::optional<ControlKind> control;
    Real best_level;
    Count limit_extension_seconds;
    std::optional<TrialArm> trial;
};

// One attempt of a job, whether we measured it or Slurm accounted for it.
struct JobRecord {
    std::optional<JobId> id;  // A command that `sjoule run` measured has none.
    Text task_list;           // "2-10%3", for an array's tasks that never ran and share one record.
    Count raw_id;
    Count attempt;
    Text cluster;
    Text name;
    Text user;
    Text account;
    Text partition;
    Text tag;

    std::optional<JobState> state;
    std::optional<Outcome> outcome;
    bool ran = true;  // A job that did not run has no hours, efficiency or energy.

    std::optional<WallTime> submit;
    std::optional<WallTime> start;
    std::optional<WallTime> end;
    Real elapsed_seconds;  // As in Slurm, this leaves out the time suspended.
    Real suspended_seconds;

    std::vector<std::string> hosts;
    Count node_count;  // A dump may count its nodes without naming them.
    Text cpu_model;    // If its nodes differ, each model once, with " and " between them.
    Count cpus;
    // These two are only for a job that changed size. Then `cpus` is the most that it held.
    Real mean_cpus;
    Count last_cpus;
    Count gpu_count;
    Count numbered_steps;  // Those that srun started.

    Resources used;
    GpuTotals gpu;
    TimeFigures time;
    WasteFigures waste;
    WorkFigures work;
    SavingFigures saving;

    // Its end, or while it runs the time that its figures reach.
    [[nodiscard]] std::optional<WallTime> until() const {
        if (end || !ran || !start || !elapsed_seconds) return end;
        return *start +
               std::chrono::milliseconds{std::llround((*elapsed_seconds + suspended_seconds.value_or(0)) * 1000)};
    }
    // What its core-hours count.
    [[nodiscard]] Real held_cpus() const { return mean_cpus ? mean_cpus : real(cpus); }
    [[nodiscard]] bool is_in_array() const { return task_list || (id && id->kind == JobId::Kind::array_task); }
};

inline Text id_text(const JobRecord& job) { return job.id ? Text{to_string(*job.id, view_of(job.task_list))} : Text{}; }

}  // namespace sjoule
