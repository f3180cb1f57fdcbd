#pragma once

#include "core/model/job_summary.hpp"

// A job's summary as one value, since SQLite takes ten times as long to hand over its fields as columns.
// The handle is not in it. A change to the fields needs a migration that has the summaries made again.
namespace sjoule {

std::string encode(const JobSummary& job);

// False if it is damaged. The texts last until this thread decodes another.
bool decode_summary(std::string_view bytes, JobSummary& job);

}  // namespace sjoule
