#pragma once

#include <sys/types.h>

#include <vector>

#include "core/model/job_id.hpp"
#include "core/model/units.hpp"
#include "settings/plugin_options.hpp"

namespace sjoule::spank {

struct JobOwner {
    uid_t uid = 0;
    gid_t gid = 0;
    std::vector<gid_t> groups;
};

struct ReportOrder {
    RawJobId raw_id = 0;
    std::optional<int> restart_count;
    std::vector<RawJobId> components;
    std::optional<RawJobId> array;
    std::string folder;
    std::optional<JobOwner> owner;  // Empty where we already run as the user.
    Duration wait{};
    bool by_salloc = false;
};

// Runs `sjoule report` as the job's user. ReportStream says where it writes.
// The process is no child of ours, so one that takes longer than the wait finishes by itself.
void run_report(const Options& options, const ReportOrder& order);

}  // namespace sjoule::spank
