#include "jobs/merge/describe.hpp"

#include <algorithm>

#include "core/model/erased.hpp"
#include "core/model/notes.hpp"
#include "core/model/ranges.hpp"
#include "jobs/merge/cost.hpp"
#include "jobs/merge/demand.hpp"

namespace sjoule {

bool only_accounted(const Attempt& attempt) { return attempt.accounted != nullptr && attempt.parts.empty(); }

Job describe_job(const std::vector<Attempt>& attempts, const MergeContext& context, const Site& site) {
    AdviceFacts facts;
    facts.ids_only = site.advice_ids_only;
    Job job = std::ranges::all_of(attempts, only_accounted) ? describe_accounted(attempts, site.settings, facts)
                                                            : merge_job(attempts, context);
    job.waste.joules = rounded(job.waste.joules, 0);
    for (const Attempt& attempt : attempts) {
        if (attempt.slurm && attempt.slurm->asked_all_memory) facts.asked_all_memory = true;
    }
    facts.node_size_known = !site.partitions_inferred || site.settings.partitions.contains(view_of(job.partition));
    facts.demand = demand_of(attempts.front(), job);
    facts.heterogeneous = attempts.size() > 1 || job.mean_cpus;
    const bool takes_one_node = facts.from_accounting && !job.node_count && job.numbered_steps == 0;
    if (takes_one_node) job.node_count = 1;
    // Its options are gone, and advice without them could be wrong.
    if (!is_erased(job)) job.advice = advise_on_job(job, facts, site.partitions, site.settings.advice);
    if (takes_one_node && !job.advice.empty()) job.notes.push_back(notes::one_node_assumed());
    set_cost(job, site.settings.site);
    return job;
}

Result<Job> describe_own_node(const JobRequest& request, const Viewer& viewer, std::vector<UsageUpdate> snapshots,
                              const Settings& settings, WallTime now) {
    auto parts = to_vector(snapshots, [](UsageUpdate& update) { return std::move(update.usage); });
    const auto attempts = select_attempts(bind_attempts({}, std::move(parts)), request, viewer);
    if (attempts.empty()) return fail("this node has no job " + to_string(request.id) + " of yours");
    const MergeContext context{.cluster = settings.slurm.cluster,
                               .now = now,
                               .ending = request.ending,
                               .answered = {settings.agent.node},
                               .may_ask_nodes = false,
                               .components = request.components,
                               .series = {}};
    return describe_job(attempts, context, site_of(settings));
}

std::vector<Job> each_task_of(Job shared_record, std::uint32_t array, std::string_view task_list) {
    constexpr std::size_t most_tasks = 20'000;
    const auto tasks = expand_task_list(task_list, most_tasks);
    std::vector<Job> jobs;
    if (!tasks) {
        jobs.push_back(std::move(shared_record));
        return jobs;
    }
    shared_record.raw_id.reset();
    shared_record.task_list.reset();
    shared_record.notes.clear();
    jobs.assign(tasks->size(), shared_record);
    for (std::size_t i = 0; i < jobs.size(); ++i) jobs[i].id = JobId{array, JobId::Kind::array_task, (*tasks)[i]};
    return jobs;
}

}  // namespace sjoule
