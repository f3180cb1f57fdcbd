#pragma once

#include "core/model/time_zone.hpp"
#include "policy/decision/alerts.hpp"

namespace sjoule {

constexpr const char* outcome_of_a_pause = "The policy is in noop until an admin runs: sjoule policy resume";

// The log's row for a decision, with its evidence in figures and in words.
PolicyRecord record_of(const Decision& decision, const Policy& policy, WallTime now, const TimeZone& zone);
PolicyRecord pause_record(std::size_t users, const Policy& policy, WallTime now);

// What a user can do about it.
std::string remedy_of(const PolicyRule& rule, bool job_has_ended = false);

// What a job's owner is shown of its rows, which come oldest first: each rule's last word, unless that cleared it.
std::vector<PolicyNotice> notices_in(const std::vector<PolicyRecord>& records, bool job_has_ended);

// "2026-01-31 14:00 UTC+01:00", rounded down, so that nothing happens before the time that was given.
std::string format_deadline(WallTime time, const TimeZone& zone);

}  // namespace sjoule
