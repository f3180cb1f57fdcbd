#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "core/model/job_id.hpp"
#include "core/model/text.hpp"
#include "core/model/units.hpp"
#include "settings/plugin_options.hpp"

namespace sjoule::spank {

struct JobOwner {
    uid_t uid = 0;
    gid_t gid = 0;
    std::vector<gid_t> groups;
};

struct ReportRequest {
    RawJobId raw_id = 0;
    std::optional<int> restart_count;
    std::vector<RawJobId> components;
    std::optional<RawJobId> array;
    std::string folder;
    std::optional<JobOwner> owner;  // Empty where we already run as the user.
    Duration wait{};
    bool may_wait_long = false;  // For longest_wait_in_pid_namespace more.
    bool by_salloc = false;
};

// The other components of a heterogeneous job, from its environment. That may be forged or
// inherited from another job, and the hub shows only what the user may see anyway.
template <class Variable>
std::vector<RawJobId> components_of(RawJobId leader, Variable variable) {
    constexpr int most_components = 128;
    std::vector<RawJobId> ids;
    for (int group = 0; group < most_components; ++group) {
        const std::string number = std::to_string(group);
        auto id = parse_integer<RawJobId>(variable("SLURM_JOB_ID_HET_GROUP_" + number));
        // An srun that makes the allocation itself sets only the older name.
        if (!id) id = parse_integer<RawJobId>(variable("SLURM_JOB_ID_PACK_GROUP_" + number));
        if (!id || (group == 0 && *id != leader)) break;
        if (group > 0) ids.push_back(*id);
    }
    return ids;
}

constexpr Duration longest_wait_for_report = 1s;
// It is long enough for the report's second tries at a node that was slow.
constexpr Duration longest_wait_in_pid_namespace = 10s;

// The batch step's exit hook counts as run time, so waiting in it could make a job a TIMEOUT.
// Limits and OverTimeLimit are whole minutes, and a limit can be changed at any time, so the
// end of every minute is treated as the limit. `anchor` is Slurm's end time for the job, which it
// enforces a second later. Without it, prologs may have taken any time, and only a young step waits.
constexpr bool may_wait_for_report(MonoTime now, MonoTime step_start, std::optional<MonoTime> anchor,
                                   Duration wait = longest_wait_for_report) {
    const bool is_young = now - step_start < 2s;
    if (is_young && wait <= longest_wait_for_report) return true;
    if (!anchor) return now - step_start + wait < 21s;
    const Duration into_minute = ((now - *anchor) % 1min + 1min) % 1min;
    return (is_young || into_minute >= 2s) && into_minute < 58s - wait;
}

// On cgroup v2 the exit hook runs inside JOB/step_batch/slurm. A process that stayed there would
// keep Slurm waiting to remove the job's cgroup, so the report moves to `system`, beside the jobs.
// This is that cgroup's list of processes; empty on v1, where slurmstepd is outside the job.
inline std::string holding_cgroup_procs(std::string_view proc_cgroup) {
    constexpr std::string_view unified = "0::";
    constexpr std::string_view in_step = "/step_batch/slurm";
    for (auto line : split(proc_cgroup, '\n')) {
        if (!line.starts_with(unified) || !line.ends_with(in_step)) continue;
        line.remove_prefix(unified.size());
        line.remove_suffix(in_step.size());
        return "/sys/fs/cgroup" + std::string{line.substr(0, line.rfind('/'))} + "/system/cgroup.procs";
    }
    return {};
}

// Runs `sjoule report` as the job's user. ReportStream says where it writes.
// The process is no child of ours, so one that takes longer than the wait finishes by itself.
void run_report(const Options& options, const ReportRequest& request);

}  // namespace sjoule::spank
