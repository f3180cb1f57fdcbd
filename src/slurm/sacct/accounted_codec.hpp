#pragma once

#include "core/model/accounted_job.hpp"
#include "core/model/result.hpp"

// Accounted jobs as `sjoule import` sends them and the hub stores them: JSON, one job a line.
namespace sjoule {

// `steps` may be null.
std::string encode_accounted(const AccountedJob& job, const std::vector<AccountedStep>* steps);

// Adds each line's job to `history`.
Result<> decode_accounted(std::string_view lines, AccountedHistory& history);

}  // namespace sjoule
