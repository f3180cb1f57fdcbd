#pragma once

#include "jobs/merge/merge.hpp"
#include "support/examples.hpp"

namespace sjoule::test {

// It ran for 1,040 s at 500 W on a node with a meter, and accepted 5%. The hub added 120 s to its limit.
inline NodeUsage unslowed_part(const std::string& node) {
    NodeUsage usage = part(node);
    usage.until = usage.steps[0].until = noon + 1040s;
    usage.energy = {};
    usage.energy.charge(Part::gpu, Quality::measured, joules(52'000), joules(364'000));
    usage.energy.charge(Part::rest, Quality::measured, joules(104'000), joules(0));
    usage.energy.covered = usage.energy.covered_whole = 1040s;
    usage.saving.emplace();
    usage.saving->allowed_slowdown = 0.05;
    usage.saving->control = ControlKind::gpu_clock;
    usage.saving->limit_extension = 120s;
    return usage;
}

inline NodeUsage following_part(const std::string& node) {
    NodeUsage usage = unslowed_part(node);
    usage.saving->lowered = 800s;
    return usage;
}

// The tuner added 40 s, and saved 36 kJ. The standard errors are 5 s and 2 kJ.
inline NodeUsage tuned_part(const std::string& node) {
    NodeUsage usage = following_part(node);
    usage.saving->estimate = {1000s, 40, 25, 36'000, 4e6};
    usage.saving->best_level = 0.85;
    return usage;
}

inline NodeUsage part_under_ceiling(const std::string& node) {
    NodeUsage usage = unslowed_part(node);
    usage.saving->lowered = usage.saving->under_ceiling = 840s;
    usage.saving->most_added_by_ceiling = 40s;
    return usage;
}

// Slurm's limit is 2 hours and 2 minutes.
inline Job job_of_parts(std::vector<NodeUsage> parts, std::string hostlist = "") {
    if (hostlist.empty()) hostlist = parts.size() == 1 ? "n1" : "n[1-2]";
    SlurmJob facts = slurm_job();
    facts.identity.hostlist = hostlist;
    facts.end = noon + 1040s;
    facts.time_limit = 7320s;
    for (NodeUsage& usage : parts) usage.identity.hostlist = hostlist;
    MergeContext context;
    context.now = noon + 1h;
    return merge_job({{facts.identity, facts, std::move(parts)}}, context);
}

}  // namespace sjoule::test
