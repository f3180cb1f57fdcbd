#pragma once

#include <string_view>
#include <vector>

#include "core/model/job.hpp"
#include "core/model/job_id.hpp"

namespace sjoule {

// What scancel's messages hold against each of the jobs. It fails if one has just ended, yet signals the others.
std::vector<Text> refusals_in(std::string_view messages, bool succeeded, const std::vector<JobId>& ids);

}  // namespace sjoule
