#include "jobs/totals/job_group.hpp"

namespace sjoule {

void JobGrouper::add(const JobSummary& job) {
    const auto span = span_of(job);
    if (!span || is_waiting(job)) return;
    const std::tuple names{job.uid, view_of(job.user), view_of(job.account), view_of(job.partition)};
    auto found = groups_.find(names);
    if (found == groups_.end()) {
        found = groups_.emplace(Names{names}, JobGroup{}).first;
        const auto& [uid, user, account, partition] = found->first;
        found->second = {uid, user, account, partition, *span, {}};
    }
    JobGroup& group = found->second;
    group.span = {std::min(group.span.from, span->from), std::max(group.span.to, span->to)};
    group.tally.add(job);
}

void JobGrouper::each(const std::function<void(const JobGroup&)>& visit) const {
    for (const auto& [names, group] : groups_) visit(group);
}

}  // namespace sjoule
