#pragma once

#include <functional>
#include <set>

#include "core/model/accounted_job.hpp"
#include "core/model/job_summary.hpp"
#include "core/model/usage.hpp"
#include "policy/decision/record.hpp"
#include "store/database/damage.hpp"

// Decides which records are those of a person who is to be erased.
namespace sjoule {

// What one record says of whose job it is, and of when.
struct RecordOwner {
    JobKey key = 0;
    std::optional<std::uint32_t> uid;
    std::string login;  // Empty if it names nobody.
    std::optional<WallTime> submit;
    WallTime from;  // Its submission, or else the first time that it has.
    WallTime to;
    bool has_ended = false;
    std::string account;

    // A dump may have a uid in place of a login that Slurm could not look up.
    [[nodiscard]] std::optional<std::uint32_t> uid_without_login() const;
};

RecordOwner owner_of(const SlurmJob& job);
RecordOwner owner_of(const NodeUsage& part);
RecordOwner owner_of(const AccountedJob& job, JobKey key);
RecordOwner owner_of(const JobSummary& job);
RecordOwner owner_of(const PolicyRecord& record);

// When a uid was the person's. It has limits if another login has had that uid too.
struct UidTenure {
    std::uint32_t uid = 0;
    WallTime since = WallTime::min();
    WallTime until = WallTime::max();

    auto operator<=>(const UidTenure&) const = default;
};

// A record that names a login is judged by that login alone, since a uid may have been given to someone else.
struct Person {
    std::string login;
    WallTime until;  // Jobs that are submitted from then on are a new person's.
    // With no limit given, an ended job with a later date is the person's too, since a dump or a clock can be wrong.
    bool has_given_limit = false;
    std::set<UidTenure> uids{};
    std::set<std::string> other_logins{};  // They have had one of those uids.

    [[nodiscard]] bool owns(const RecordOwner& record) const;
};

// What the store has of a person.
struct PersonRecords {
    std::set<JobKey> keys;  // Also those under which only a damaged record has the login.
    std::int64_t jobs = 0;
    std::optional<WallTime> first;
    std::optional<WallTime> last;
    std::set<std::string> accounts;
    // The policy's log may name the person as an admin, or in an admin's message.
    std::int64_t other_mentions = 0;

    [[nodiscard]] bool empty() const { return keys.empty() && other_mentions == 0; }
};

// What the hub's host says of logins now.
struct LoginLookup {
    std::function<std::optional<std::uint32_t>(const std::string&)> uid_of;
    std::function<Text(std::uint32_t)> login_of;
};

}  // namespace sjoule
