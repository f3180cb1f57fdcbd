#pragma once

#include "core/model/job_record.hpp"

namespace sjoule {

// Stands for the login in the jobs of a person whom `sjoule erase` has removed. Those jobs have no uid.
constexpr std::string_view erased_user = "(erased)";

inline bool is_erased(const JobRecord& job) { return view_of(job.user) == erased_user; }

}  // namespace sjoule
