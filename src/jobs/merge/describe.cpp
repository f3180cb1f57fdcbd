#include "jobs/merge/describe.hpp"

#include <algorithm>

#include "jobs/merge/demand.hpp"
#include "jobs/merge/describe_accounted.hpp"
#include "jobs/merge/summaries.hpp"

namespace sjoule {
namespace {

DescribedJob describe_measured(const std::vector<Attempt>& attempts, const MergeContext& context,
                               const SiteSettings& site) {
    DescribedJob described{merge_job(attempts, context), {}};
    const JobSummary summary = summarise(described.job, site);
    if (summary.wasted_joules) {
        described.job.waste = {std::llround(*summary.wasted_joules),
                               std::string{waste_cause_names.at(index_of(summary.waste_cause))}};
    }
    described.facts.nodes = summary.nodes;
    return described;
}

}  // namespace

bool only_accounted(const Attempt& attempt) { return attempt.accounted != nullptr && attempt.parts.empty(); }

Job describe_job(const std::vector<Attempt>& attempts, const MergeContext& context, const Site& site) {
    auto [job, facts] = std::all_of(attempts.begin(), attempts.end(), only_accounted)
                            ? describe_accounted(attempts, site.settings)
                            : describe_measured(attempts, context, site.settings.site);
    for (const Attempt& attempt : attempts) {
        if (attempt.slurm && attempt.slurm->asked_all_memory) facts.asked_all_memory = true;
    }
    facts.node_size_known =
        !site.partitions_inferred || site.settings.partitions.contains(job.job.partition.value_or(""));
    facts.demand = demand_of(attempts.front(), job);
    facts.heterogeneous = attempts.size() > 1;
    const bool takes_one_node = facts.from_accounting && !facts.nodes && job.job.numbered_steps == 0;
    if (takes_one_node) facts.nodes = 1;
    job.advice = advise_on_job(job, facts, site.partitions, site.settings.advice);
    if (takes_one_node && !job.advice.empty()) {
        job.notes.emplace_back(
            "The advice is for a job on one node, since it ran no srun step and the records do not count its nodes. "
            "Add NNodes to the dump's columns.");
    }
    return std::move(job);
}

Result<Job> describe_own_node(const JobRequest& request, const Viewer& viewer, std::vector<UsageUpdate> snapshots,
                              const Settings& settings, WallTime now) {
    std::vector<NodeUsage> parts;
    parts.reserve(snapshots.size());
    for (UsageUpdate& update : snapshots) parts.push_back(std::move(update.usage));
    const auto attempts = select_attempts(bind_attempts({}, std::move(parts)), request, viewer);
    if (attempts.empty()) return fail("this node has no job " + to_string(request.id) + " of yours");
    const MergeContext context{.cluster = settings.slurm.cluster,
                               .now = now,
                               .ending = request.ending,
                               .answered = {settings.agent.node},
                               .why_no_part = "could not be asked without the hub",
                               .components = request.components,
                               .series = {}};
    return describe_job(attempts, context, site_of(settings));
}

std::vector<Job> each_task_of(Job shared_record, std::uint32_t array, std::string_view task_list) {
    constexpr std::size_t most_tasks = 20'000;
    const auto tasks = expand_task_list(task_list, most_tasks);
    if (!tasks) return {std::move(shared_record)};
    shared_record.job.raw_id.reset();
    shared_record.notes.clear();
    std::vector<Job> jobs(tasks->size(), shared_record);
    for (std::size_t i = 0; i < jobs.size(); ++i) {
        jobs[i].job.id = to_string(JobId{array, JobId::Kind::array_task, (*tasks)[i]});
    }
    return jobs;
}

}  // namespace sjoule
