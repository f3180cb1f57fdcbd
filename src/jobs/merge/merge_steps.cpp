#include <algorithm>
#include <map>
#include <unordered_map>

#include "jobs/merge/figures.hpp"
#include "jobs/merge/merge.hpp"
#include "jobs/merge/merge_shares.hpp"

namespace sjoule {
namespace {

struct MergedStep {
    std::string name;
    RawFigures tally;
    std::optional<WallTime> start;
    std::optional<WallTime> until;
    Duration longest{};
    std::optional<int> wait_status;
    bool ended = true;
    bool lost = false;  // A node stopped telling of it before its end.

    void add(const StepUsage& part, const NodeUsage& node, double cpus_per_core, bool lacks_gpus) {
        const Duration length = part.until - part.start;
        if (name.empty()) name = part.name;
        tally.energy += lacks_gpus ? without_coverage(part.energy) : part.energy;
        // A step's own bound is looser than its job's, since its cgroup is read less often.
        Consumption used = part.consumption;
        for (const Count most : {node.consumption.memory_bound_bytes, node.allocated_memory_bytes}) {
            if (used.memory_bound_bytes) lower_to(used.memory_bound_bytes, most);
        }
        tally.consumption.add_alongside(used);
        tally.held += length;
        add_known(tally.cpu_seconds_held,
                  Real{cpu_seconds_held(part.cores * cpus_per_core, length, part.suspended, used)});
        tally.lacks_cpu_time = tally.lacks_cpu_time || lacks_cpu_time(node);
        lower_to(start, std::optional{part.start});
        raise_to(until, std::optional{part.until});
        longest = std::max(longest, length - part.suspended);
        if (wait_status.value_or(0) == 0 && part.wait_status) wait_status = part.wait_status;
        ended = ended && part.ended;
    }
};

}  // namespace

std::vector<StepFigures> merge_steps(const std::vector<Attempt>& attempts, double cpus_per_core,
                                     const std::set<std::string>& answered,
                                     const std::set<const NodeUsage*>& without_gpus) {
    std::map<std::string, MergedStep> by_id;
    for (const Attempt& attempt : attempts) {
        std::unordered_map<std::string_view, std::optional<WallTime>> latest_by_node;
        for (const NodeUsage& part : attempt.parts) raise_to(latest_by_node[part.node], std::optional{part.first_seen});
        for (const NodeUsage& part : attempt.parts) {
            const bool current = latest_by_node[part.node] == part.first_seen && answered.contains(part.node);
            const bool lacks_gpus = without_gpus.contains(&part);
            for (const StepUsage& step : part.steps) {
                MergedStep& merged = by_id[step.id];
                merged.add(step, part, cpus_per_core, lacks_gpus);
                merged.lost |= !step.ended && !current;
            }
        }
    }
    std::vector<StepFigures> steps;
    steps.reserve(by_id.size());
    for (const auto& [id, step] : by_id) {
        const auto outcome =
            describe_outcome(step.ended ? step.wait_status : std::nullopt, step.tally.consumption.oom_kills);
        steps.push_back({id, step.start, rounded(to_seconds(step.longest), 3), outcome, publish(step.tally), {}});
        steps.back().name = known_text(step.name);
        if (step.ended) steps.back().end = step.until;
        if (step.lost) steps.back().outcome = Outcome{Outcome::partly_seen};
    }
    const auto order = [](const StepFigures& step) {
        const bool numbered = is_numbered_step(step.id);
        return std::tuple{numbered, numbered ? step.id.size() : 0, std::string_view{step.id}};
    };
    std::sort(steps.begin(), steps.end(), [&](const auto& a, const auto& b) { return order(a) < order(b); });
    return steps;
}

}  // namespace sjoule
