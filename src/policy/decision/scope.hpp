#pragma once

#include "core/model/partition.hpp"
#include "policy/decision/record.hpp"

// Which jobs a rule is for, and when.
namespace sjoule {

// An admin's, for a job. An array's or a heterogeneous job's number names all of its parts.
struct Exemption {
    JobId id;
    WallTime from;
    WallTime until;
};

// From the log's rows of exemptions, oldest first. Each ends any earlier one for the same id.
std::vector<Exemption> exemptions_in(const std::vector<PolicyRecord>& records);

struct PolicyJob {
    SlurmJob slurm;
    std::vector<Exemption> exemptions;  // Its own.
    Duration unjudged{};                // An interactive job's first hours.

    [[nodiscard]] bool is_exempt_at(WallTime time) const;
};

PolicyJob policy_job(const SlurmJob& slurm, const PolicyExemptions& exempt, const std::vector<Exemption>& by_admins);

// None if the job is on a list of exemptions, or Slurm has not said enough to tell.
std::vector<PolicyRule> rules_for(const SlurmJob& job, const Policy& policy, const Partitions& partitions);

}  // namespace sjoule
