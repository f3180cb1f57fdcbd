#pragma once

#include <string>
#include <vector>

#include "model/job_id.hpp"
#include "model/units.hpp"

namespace sjoule {

// What both Slurm's controller and its hooks on a node can say of an attempt. Empty is unknown.
struct JobIdentity {
    RawJobId raw_id = 0;
    std::optional<int> restart_count;
    std::optional<JobId> alias;
    std::optional<std::uint32_t> uid;
    std::string user;
    std::string account;
    std::string partition;
    std::string name;
    std::string hostlist;
    std::optional<int> cpus;

    void fill_unknowns_from(const JobIdentity& other);
    bool operator==(const JobIdentity&) const = default;
};

// Slurm's record of one attempt, which (raw id, submit) names.
struct SlurmJob {
    JobIdentity identity;
    WallTime submit;
    std::optional<WallTime> start;
    std::optional<WallTime> end;  // While it runs: when its time limit falls.
    std::string state;
    std::optional<std::chrono::seconds> time_limit;
    std::optional<int> gpus;
    std::optional<std::int64_t> memory_bytes;
    std::vector<int> shards_by_node;  // In the order of its hosts; empty if it has none.

    bool operator==(const SlurmJob&) const = default;
};

// Whether Slurm has given its verdict on the attempt.
bool is_final_state(std::string_view state);

}  // namespace sjoule
