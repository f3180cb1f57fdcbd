#pragma once

#include <set>

#include "jobs/timeline/job_timeline.hpp"

// A running job now. Empty is unknown.
namespace sjoule {

// Figures are means over the last points that cover this much.
constexpr Duration load_window = 5s;

struct GpuLoad {
    std::string name;
    std::string uuid;
    Count index;
    Text model;
    Real watts;
    Real mean_watts;  // Since the job began.
    Real idle_watts;
    Real limit_watts;
    Real share;
    std::optional<Quality> quality;
    Real utilization;
    Count memory_bytes;
};

struct NodeLoad {
    std::string name;
    std::optional<WallTime> time;  // Of its readings. Empty if it did not answer.
    Real watts;
    std::optional<Quality> quality;
    Real cpus;
    Real cpu_utilization;
    Count memory_bytes;
    Count memory_limit_bytes;
    Real read_bytes_per_second;
    Real write_bytes_per_second;
    std::vector<GpuLoad> gpus;
};

struct JobLoad {
    JobRecord job;
    Real watts;  // Known only if every node's is.
    std::optional<Quality> quality;
    Real gpu_threshold_watts;
    Advice verdict;
    std::vector<NodeLoad> nodes;
    std::vector<PolicyNotice> policy;
};

struct PageOfLoads {
    std::vector<JobLoad> jobs;
    Text next;
};

struct LoadSource {
    std::set<std::string> answered;  // The nodes whose parts are current.
    ReadSeries read_latest;
    Duration interval{};  // The longest between two points.
};

JobLoad load_of(const Job& job, const std::vector<HeldNode>& nodes, const LoadSource& source,
                double gpu_threshold_watts);

// It draws no more than when idle, or runs no kernel.
bool is_idle(const GpuLoad& gpu);
// The worst that can be said of the job, in one line.
Advice judge_load(const JobLoad& load);

}  // namespace sjoule
