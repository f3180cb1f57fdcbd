// How a SlurmNode gives out its jobs' figures, in answers and in batches.
#include <algorithm>
#include <utility>

#include "measure/node/slurm_node.hpp"

namespace sjoule {

constexpr std::size_t most_undelivered_jobs = 256;

std::vector<JobIdentity> SlurmNode::identities() const {
    std::vector<JobIdentity> identities;
    for (const Job& job : jobs_) {
        JobIdentity& brief = identities.emplace_back();
        brief.raw_id = job.usage().identity.raw_id;
        brief.alias = job.usage().identity.alias;
        brief.uid = job.usage().identity.uid;
    }
    return identities;
}

void SlurmNode::refresh(const JobRequest& request, MonoTime now) {
    std::vector<NodeUsage*> read;
    for (Job& job : jobs_) {
        if (!job.running() || !request.names(job.usage().identity)) continue;
        // The report at a job's end is current however recently someone looked, but only once.
        const bool last_look = request.ending && !std::exchange(job.had_last_look, true);
        if (!last_look && job.refreshed_at && now - *job.refreshed_at < 1s) continue;
        job.refreshed_at = now;
        // So that the series in a report file reach as far as its totals.
        if (last_look) {
            job.recorder->close_span(now);
            sampler_.meters().hurry(now);
        }
        job.recorder->read_memory_and_io(now);
        read.push_back(&job.usage());
    }
    files_.update(read);
    if (!read.empty()) sampler_.sample(now);
}

std::vector<UsageUpdate> SlurmNode::snapshots(const JobRequest& request, MonoTime asked_at) const {
    std::vector<UsageUpdate> updates;
    for (const Job& job : jobs_) {
        if (!request.names(job.usage().identity)) continue;
        NodeUsage& usage = updates.emplace_back(job.recorder->snapshot()).usage;
        if (!usage.ended && !sampler_.settled(asked_at))
            usage.shortfall = "is waiting for a slow meter, so its figures stop early";
    }
    return updates;
}

bool SlurmNode::has_final_update() const {
    return std::any_of(jobs_.begin(), jobs_.end(),
                       [](const Job& job) { return job.usage().ended && !job.final_sequence; });
}

void SlurmNode::show_unsent_updates(const OnUpdate& on_update) const {
    for (const Job& job : jobs_) {
        if (!job.final_sequence) on_update(job.recorder->unsent());
    }
}

void SlurmNode::take_updates(std::int64_t sequence, const OnUpdate& on_update) {
    std::vector<NodeUsage*> unsent;
    for (const Job& job : jobs_) {
        if (!job.final_sequence) unsent.push_back(&job.usage());
    }
    files_.update(unsent);
    for (Job& job : jobs_) {
        if (job.final_sequence) continue;
        on_update(job.recorder->take_update());
        if (job.usage().ended) job.final_sequence = sequence;
    }
}

void SlurmNode::forget_delivered(std::int64_t acknowledged_sequence, MonoTime now) {
    auto ended = static_cast<std::size_t>(
        std::count_if(jobs_.begin(), jobs_.end(), [](const Job& job) { return job.final_sequence.has_value(); }));
    jobs_.remove_if([&](const Job& job) {
        if (!job.final_sequence) return false;
        const bool crowded = ended-- > most_undelivered_jobs;
        if (!crowded && *job.final_sequence > acknowledged_sequence && now - *job.recorder->tenure().end < 1h)
            return false;
        sampler_.forget_job(job.key);
        return true;
    });
}

}  // namespace sjoule
