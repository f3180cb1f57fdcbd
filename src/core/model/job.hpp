#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "core/model/energy.hpp"
#include "core/model/file_use.hpp"
#include "core/model/series.hpp"

// The job as users see it, field for field as in docs/reports.md. Empty is unknown.
namespace sjoule {

using Count = std::optional<std::int64_t>;
using Real = std::optional<double>;
using Text = std::optional<std::string>;

inline Text known_text(std::string_view text) { return text.empty() ? Text{} : Text{text}; }

struct JobFacts {
    Text id;
    Count raw_id;
    Count attempt;
    Text cluster;
    Text name;
    Text user;
    Text account;
    Text partition;
    Text state;
    Text outcome;  // What was seen of its end: "exit 3", "out of memory".
    std::vector<std::string> nodes;
    Count cpus;
    Count gpus;
    std::optional<WallTime> submit;
    std::optional<WallTime> start;
    std::optional<WallTime> end;
    Real elapsed_seconds;  // Less the time suspended, as in Slurm.
    Real suspended_seconds;
    Count numbered_steps;  // Those that srun started.
};

struct JoulesByQuality {
    std::array<Count, quality_names.size()> joules;
};

struct EnergyFigures {
    Count joules;
    Count cpu_joules;
    Count dram_joules;
    Count gpu_joules;
    Count rest_joules;
    Count held_joules;
    Count used_joules;
    Count meter_joules;
    Text quality;
    JoulesByQuality by_quality;
    Text scope;
    Real coverage;
};

struct PowerFigures {
    Real mean_watts;
    Real peak_watts;
    std::vector<Real> profile_watts;  // The mean over equal slices of the run.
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

struct TimeFigures {
    Count limit_seconds;
    Real efficiency;
};

struct IoFigures {
    Count read_bytes;
    Count write_bytes;
    Count file_opens;
    Count distinct_files;
    Count slurm_queries;
};

struct FileSystemFigures {
    Text mount;
    std::string type;
    std::string kind;
    FileCounts counts;
    std::int64_t distinct_files = 0;
    Count largest_folder_bytes;
};

struct TrafficFigures {
    std::string network;
    std::string device;
    std::string scope;  // "job" if it had all of these nodes to itself, and otherwise "node".
    TrafficCounts counts;
};

struct EventFigures {
    std::string name;
    std::int64_t total = 0;
    bool complete = true;  // Every task that was to count it did.
    bool multiplexed = false;
    // Of the step that counted the most.
    std::string step;
    std::int64_t tasks = 0;
    std::int64_t least = 0;
    std::int64_t most = 0;
};

struct MetricFigures {
    std::string name;
    double value = 0;
    bool socket_wide = false;
};

struct CounterFigures {
    std::vector<EventFigures> events;
    Real instructions_per_cycle;
    Real flops_per_second;
    Real gflop_per_joule;
    Text cache_event;
    Real cache_misses_per_1000_instructions;
    Text group;
    std::vector<MetricFigures> metrics;
};

struct CarbonFigures {
    Real grams;
    Real mean_intensity;
    Real pue;
    Text source;
    Text basis;  // "actual" or "forecast".
    Real coverage;
    Real embodied_grams;
    // Of a job that may wait.
    Text plan;
    std::optional<WallTime> allowed_until;
    std::optional<WallTime> planned_start;
    Real planned_intensity;
    Real intensity_at_submit;
    Real expected_saved_grams;
    Real saved_grams;
};

struct WasteFigures {
    Count joules;
    Text cause;
};

struct GpuFigures {
    std::string node;
    std::string uuid;
    Count index;
    Text model;
    Count joules;
    Real mean_watts;
    Real idle_watts;
    Real limit_watts;
    Real utilization;
    Count memory_peak_bytes;
    Real sm_activity;
    Real share;
    Text quality{};
};

struct Resources {
    EnergyFigures energy;
    CpuFigures cpu;
    MemoryFigures memory;
    IoFigures io;
};

struct NodeFigures {
    std::string name;
    Resources used;
};

// The outcome of a step of which a node stopped telling. It is no failure.
constexpr const char* partly_seen = "seen only in part";

struct StepFigures {
    std::string id;
    std::optional<WallTime> start;
    Real elapsed_seconds;
    Text outcome;
    Resources used;
    std::map<std::string, std::int64_t> counters;
    std::optional<WallTime> end{};
};

struct Advice {
    std::string id;
    std::string text;
};

// What the site's policy last did about the job under one rule.
struct PolicyNotice {
    WallTime time;
    std::string rule;
    std::string action;
    std::string text;
};

struct MissingNode {
    std::string node;
    std::string reason;
};

struct Job {
    JobFacts job;
    Resources used;
    PowerFigures power;
    TimeFigures time;
    CarbonFigures carbon;
    WasteFigures waste;
    std::vector<GpuFigures> gpus;
    std::vector<NodeFigures> nodes;
    std::vector<StepFigures> steps;
    std::vector<Advice> advice;
    std::vector<std::string> sources;
    std::vector<MissingNode> missing;
    std::vector<std::string> notes;
    std::vector<PolicyNotice> policy{};
    std::vector<FileSystemFigures> files{};
    std::vector<TrafficFigures> traffic{};
    CounterFigures counters{};
};

struct NodeSeries {
    std::string node;
    Series series;
};

struct PageOfSeries {
    std::vector<NodeSeries> series;
    std::string next;  // The last node, unless no other follows.
};

struct NodeLedger {
    std::string node;
    NodeBalance balance;
    Duration heard{};  // How much of the period its books reach over, with readings or not.

    // A part of the balance as power. It is unknown if some meter was unread for a while.
    [[nodiscard]] Real watts(Microjoules energy) const {
        if (heard <= Duration{} || balance.covered < heard * 49 / 50) return std::nullopt;
        return static_cast<double>(whole_joules(energy)) / to_seconds(heard);
    }
};

}  // namespace sjoule
