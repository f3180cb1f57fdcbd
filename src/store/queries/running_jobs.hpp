#pragma once

#include <set>
#include <vector>

#include "store/queries/job_query.hpp"

// Which running jobs a question about their load is about.
namespace sjoule {

struct LoadQuery {
    std::optional<JobId> id;  // Without one, the viewer's own. An array's number names its tasks.
    RawJobId after = 0;
    std::size_t most = 0;

    [[nodiscard]] bool is_about(const JobIdentity& job, std::uint32_t viewer_uid) const {
        return id ? id->covers(job.raw_id, job.alias) : job.uid == viewer_uid;
    }
};

// Each is a job with the raw ids of all its components. `running` are those that the nodes hold.
std::vector<JobRequest> jobs_on_page(const StoreReader& store, const LoadQuery& query, const Viewer& viewer,
                                     std::set<RawJobId> running, Text& next);

// A node that answered for other jobs has said nothing of this one.
LiveParts parts_of(const LiveParts& all, const JobRequest& request);

}  // namespace sjoule
