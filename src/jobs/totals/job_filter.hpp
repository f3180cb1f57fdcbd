#pragma once

#include <string>
#include <vector>

#include "jobs/totals/job_group.hpp"

namespace sjoule {

enum class Efficiency : std::uint8_t { cpu, memory, gpu, time };

constexpr std::array<std::string_view, 4> efficiency_names{"cpu", "memory", "gpu", "time"};

// A job whose efficiency is unknown is neither below nor above.
struct EfficiencyBound {
    Efficiency of = Efficiency::cpu;
    bool below = true;  // Else at least.
    double ratio = 0;

    bool operator==(const EfficiencyBound&) const = default;
};

// A job must match one entry of each list that has any, and every bound.
struct JobFilter {
    std::vector<JobId> ids;  // A plain number also names an array's tasks and a job's components.
    std::vector<std::string> users;
    std::vector<std::string> accounts;
    std::vector<std::string> partitions;
    std::vector<JobState> states;
    std::vector<EfficiencyBound> bounds;
    Period period;
    std::string name{};  // A pattern as in the shell.
    std::string tag{};
    std::vector<std::string> nodes{};  // Sorted. A job that ran on any of them matches.
    std::string name_part{};           // Any part of the name, or a pattern for all of it, in any case.

    // Takes a list in Slurm's form, such as "gpu[01-04],fat1". False if it is not one.
    [[nodiscard]] bool set_nodes(std::string_view hostlist);
    // Whether it can pick jobs by what only their owners should know.
    [[nodiscard]] bool uses_labels() const { return !name.empty() || !name_part.empty() || !tag.empty(); }
    [[nodiscard]] bool matches(const JobSummary& job) const;
    // Whether it treats all jobs of a group alike, apart from their times.
    [[nodiscard]] bool can_pick_groups() const;
    [[nodiscard]] bool matches(const JobGroup& group) const;
    bool operator==(const JobFilter&) const = default;
};

}  // namespace sjoule
