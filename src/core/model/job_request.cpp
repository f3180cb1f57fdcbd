#include "core/model/job_request.hpp"

#include <algorithm>

namespace sjoule {

bool JobRequest::names(const JobIdentity& job) const {
    if (std::find(components.begin(), components.end(), job.raw_id) != components.end()) return true;
    if (id.kind != JobId::Kind::plain) return job.alias == id;
    const bool component = job.alias && job.alias->kind == JobId::Kind::component && job.alias->number == id.number;
    return job.raw_id == id.number || component;
}

}  // namespace sjoule
