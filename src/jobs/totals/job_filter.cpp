#include "jobs/totals/job_filter.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cstring>

#include "core/model/accounted_job.hpp"
#include "core/model/hostlist.hpp"

namespace sjoule {
namespace {

bool allows(const auto& list, const auto& value) {
    return list.empty() || std::find(list.begin(), list.end(), value) != list.end();
}

bool names(const JobId& id, const JobSummary& job) {
    if (id.number != job.id->number) return false;
    if (id.kind == JobId::Kind::plain || id == job.id) return true;
    const auto tasks = expand_task_list(view_of(job.task_list), static_cast<std::size_t>(job.tasks));
    return id.kind == JobId::Kind::array_task && tasks &&
           std::find(tasks->begin(), tasks->end(), id.index) != tasks->end();
}

Real efficiency(const JobSummary& job, Efficiency of) {
    if (of == Efficiency::cpu) return job.used.cpu.efficiency;
    if (of == Efficiency::memory) return job.used.memory.efficiency;
    if (of == Efficiency::gpu) return job.gpu.utilization ? job.gpu.utilization : job.gpu.peak_utilization;
    if (!job.ran || !job.elapsed_seconds || job.time.limit_seconds.value_or(0) == 0) return std::nullopt;
    return *job.elapsed_seconds / static_cast<double>(*job.time.limit_seconds);
}

// A job that never ran belongs to when it left the queue, or, while it waits, to all the time since it came.
bool falls_in(const Period& period, const JobSummary& job) {
    if (!period.since && !period.until) return true;
    const bool waits = !job.ran && !job.end && is_one_of(job.state, JobState::pending, JobState::configuring);
    auto span = span_of(job);
    if (!span && job.submit) span = TimeSpan{*job.submit, *job.submit};
    if (!span || (period.until && span->from >= *period.until)) return false;
    return !period.since || waits || span->from >= *period.since || span->to > *period.since;
}

bool ran_on_any(const std::vector<std::string>& nodes, const JobSummary& job) {
    const auto hosts = expand_hostlist(job.hostlist);
    return hosts &&
           std::ranges::any_of(*hosts, [&](const auto& host) { return std::ranges::binary_search(nodes, host); });
}

// A name such as run[1] is also found as it is written.
bool has_name(const std::string& pattern, const JobSummary& job) {
    return job.name && (*job.name == pattern || fnmatch(pattern.c_str(), job.name->c_str(), 0) == 0);
}

bool has_in_name(const std::string& part, const JobSummary& job) {
    return job.name && (strcasestr(job.name->c_str(), part.c_str()) != nullptr ||
                        fnmatch(part.c_str(), job.name->c_str(), FNM_CASEFOLD) == 0);
}

}  // namespace

bool JobFilter::set_nodes(std::string_view hostlist) {
    nodes = expand_hostlist(hostlist).value_or(std::vector<std::string>{});
    std::ranges::sort(nodes);
    return !nodes.empty();
}

// It names what a group tells, so that a new kind of filter is not ignored here.
bool JobFilter::can_pick_groups() const { return *this == JobFilter{{}, users, accounts, partitions, {}, {}, period}; }

bool JobFilter::matches(const JobGroup& group) const {
    return allows(users, group.user) && allows(accounts, group.account) && allows(partitions, group.partition);
}

bool JobFilter::matches(const JobSummary& job) const {
    const auto holds = [&](const EfficiencyBound& bound) {
        const Real value = efficiency(job, bound.of);
        return value && (*value < bound.ratio) == bound.below;
    };
    return allows(users, view_of(job.user)) && allows(accounts, view_of(job.account)) &&
           allows(partitions, view_of(job.partition)) && allows(states, job.state) && falls_in(period, job) &&
           std::ranges::all_of(bounds, holds) && (tag.empty() || job.tag == tag) &&
           (name.empty() || has_name(name, job)) && (name_part.empty() || has_in_name(name_part, job)) &&
           (nodes.empty() || ran_on_any(nodes, job)) &&
           (ids.empty() || std::ranges::any_of(ids, [&](const JobId& id) { return names(id, job); }));
}

}  // namespace sjoule
