#pragma once

#include "core/model/result.hpp"
#include "policy/decision/reports.hpp"

namespace sjoule {

// What the hub sends.
std::string render_json(const PolicyStatus& status);
std::string render_json(const PolicyLogPage& page);
std::string render_json(const ReplayReport& report);
// With a `text` that chat services show. No user's own text is in it.
std::string render_webhook_json(const std::string& cluster, const std::vector<PolicyRecord>& records);
// The same text as an Adaptive Card, which is all that Microsoft Teams shows.
std::string render_teams_json(const std::string& cluster, const std::vector<PolicyRecord>& records);

Result<PolicyStatus> parse_policy_status_json(std::string_view text);
Result<PolicyLogPage> parse_policy_log_json(std::string_view text);
Result<ReplayReport> parse_replay_json(std::string_view text);

// What scripts get: "json" or "csv". A row is a job's status, a record, or a replay's decision or totals.
template <class Row>
std::string render_rows(const std::vector<Row>& rows, std::string_view format);

}  // namespace sjoule
