#include "service/job_query.hpp"

#include <algorithm>

namespace sjoule {

JobQuery::JobQuery(const StoreReader& store, const JobRequest& request, const Viewer& viewer, LiveParts live)
    : store_{store}, request_{request}, live_{std::move(live)} {
    std::set<RawJobId> raw_ids = store.raw_ids(request);
    for (const UsageUpdate& update : live_.updates) raw_ids.insert(update.usage.identity.raw_id);
    std::vector<SlurmJob> slurm_jobs;
    std::vector<NodeUsage> parts;
    for (const RawJobId raw_id : raw_ids) {
        for (SlurmJob& job : store.slurm_jobs(raw_id)) slurm_jobs.push_back(std::move(job));
        for (NodeUsage& part : store.usages(raw_id)) parts.push_back(std::move(part));
    }
    for (const UsageUpdate& update : live_.updates) overlay_part(parts, update.usage);
    attempts_ = select_attempts(bind_attempts(slurm_jobs, std::move(parts)), request, viewer);
}

std::optional<std::vector<NodeSeries>> JobQuery::series() const {
    // Reading a node's series costs about as much as four hours of them, however short the job.
    constexpr Duration most_node_time = 1000h;
    Duration node_time{};
    for (const Attempt& attempt : attempts_) {
        for (const NodeUsage& part : attempt.parts) node_time += part.until - part.first_seen + 4h;
    }
    if (node_time > most_node_time) return std::nullopt;

    std::vector<NodeSeries> all;
    for (const Attempt& attempt : attempts_) {
        for (const NodeUsage& part : attempt.parts) {
            std::vector<Series> stored = store_.series(part);
            for (const UsageUpdate& update : live_.updates) {
                const NodeUsage& live = update.usage;
                if (live.node != part.node || live.first_seen != part.first_seen) continue;
                if (live.identity.raw_id != part.identity.raw_id) continue;
                for (const Series& series : update.series) append_series(stored, series);
            }
            for (Series& series : stored) all.push_back({part.node, std::move(series)});
        }
    }
    return all;
}

Job JobQuery::job(const std::string& cluster, WallTime now) const {
    MergeContext context;
    context.cluster = cluster;
    context.now = now;
    context.ending = request_.ending;
    context.components = request_.components;
    context.answered = live_.answered;
    context.series = series().value_or(std::vector<NodeSeries>{});
    Job job = merge_job(attempts_, context);
    // Slurm gives an array's own number to the tasks that still wait, and in the end to the last of them.
    const bool by_number = request_.id.kind == JobId::Kind::plain && !request_.ending;
    if (const auto task = by_number ? store_.any_task_of(request_.id.number) : std::nullopt) {
        job.notes.insert(
            job.notes.begin(),
            "Job " + to_string(request_.id) +
                " is an array, and this is only its last task. Each has its own report, as in: sjoule report " +
                to_string(*task));
    }
    return job;
}

}  // namespace sjoule
