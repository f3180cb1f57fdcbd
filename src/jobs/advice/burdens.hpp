#pragma once

#include "core/model/job.hpp"
#include "jobs/advice/rule.hpp"
#include "jobs/advice/wording.hpp"

// What a job asks of the shared file systems and of Slurm. One table serves the advice on a job and that on habits.
namespace sjoule::rules {

Burdens burdens_of(const Job& job);

struct BurdenRule {
    RuleSpec spec;
    std::string_view evidence;  // After its subject, with a place for the amount.
    std::string_view cost;
    std::string_view remedy;
    std::string_view line;
};

const BurdenRule& rule_for(Burden burden);

// A long job may do much without pressing anyone. The rate is for each node, but for calls to Slurm.
bool is_pressing(Burden burden, std::int64_t amount, double seconds, std::int64_t nodes, double least_per_minute);

}  // namespace sjoule::rules
