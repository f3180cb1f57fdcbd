#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "model/energy.hpp"
#include "model/series.hpp"

// The job as users see it, field for field as in docs/reports.md. Empty is unknown.
namespace sjoule {

using Count = std::optional<std::int64_t>;
using Real = std::optional<double>;
using Text = std::optional<std::string>;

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
};

struct CarbonFigures {
    Real grams;
    Real mean_intensity;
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

struct StepFigures {
    std::string id;
    std::optional<WallTime> start;
    Real elapsed_seconds;
    Text outcome;
    Resources used;
    std::map<std::string, std::int64_t> counters;
};

struct Advice {
    std::string id;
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
    std::vector<GpuFigures> gpus;
    std::vector<NodeFigures> nodes;
    std::vector<StepFigures> steps;
    std::vector<Advice> advice;
    std::vector<std::string> sources;
    std::vector<MissingNode> missing;
    std::vector<std::string> notes;
};

struct NodeSeries {
    std::string node;
    Series series;
};

struct NodeLedger {
    std::string node;
    NodeBalance balance;
};

}  // namespace sjoule
