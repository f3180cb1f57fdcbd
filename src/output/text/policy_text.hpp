#pragma once

#include "core/model/time_zone.hpp"
#include "output/text/text_page.hpp"
#include "policy/decision/reports.hpp"

namespace sjoule {

std::string render_policy_status(const PolicyStatus& status, TextStyle style);
// Oldest first.
std::string render_policy_log(const std::vector<PolicyRecord>& records, TextStyle style, const TimeZone& zone);
std::string render_replay(const ReplayReport& report, TextStyle style);

// "warned, 12m left"
std::string format_standing(const JobPolicyStatus& row);
// Its evidence and its outcome.
std::string format_record(const PolicyRecord& record);

}  // namespace sjoule
