#include "store/database/person.hpp"

#include "core/model/erased.hpp"
#include "core/model/text.hpp"
#include "store/database/anonymise.hpp"
#include "store/database/records.hpp"
#include "store/database/store.hpp"
#include "store/database/summary_codec.hpp"

namespace sjoule {
namespace {

// Slurm's commands print "nobody", or the number, for a uid whose login has been deleted.
std::string real_login(std::string_view login, std::optional<std::uint32_t> uid) {
    const bool is_really_nobody = uid == 65534U || uid == 99U;
    const bool stands_in = uid && (login == std::to_string(*uid) || (login == "nobody" && !is_really_nobody));
    return stands_in ? "" : std::string{login};
}

RecordOwner owner_named(JobKey key, std::optional<std::uint32_t> uid, std::string_view login,
                        std::string_view account) {
    RecordOwner owner;
    owner.key = key;
    owner.uid = uid;
    owner.login = real_login(login, uid);
    owner.account = account;
    return owner;
}

// Until a job has ended, its end is only its time limit.
RecordOwner with_times(RecordOwner owner, std::optional<WallTime> submit, std::optional<WallTime> start,
                       std::optional<WallTime> end, bool has_ended) {
    owner.submit = submit;
    owner.from = submit.value_or(start.value_or(end.value_or(WallTime{})));
    owner.to = std::max(owner.from, (has_ended && end ? end : start).value_or(owner.from));
    owner.has_ended = has_ended;
    return owner;
}

// The summaries' indexes are quick, but a summary has only one login for all of a job's records. So the records' bytes
// are searched too. A job that has no summary may be anyone's.
std::set<JobKey> keys_that_may_name(sql::Database& database, const std::string& login) {
    return database.column<std::set<JobKey>>(
        "SELECT job_key FROM job_summaries WHERE user = ?1 UNION ALL SELECT job_key FROM unsummarised WHERE need < 2 "
        "UNION ALL SELECT raw_id FROM slurm_jobs WHERE user = ?1 "
        "UNION ALL SELECT raw_id FROM node_usage WHERE instr(record, ?2) "
        "UNION ALL SELECT job_key FROM accounted_jobs WHERE instr(record, ?1) "
        "UNION ALL SELECT raw_id FROM policy_log WHERE user = ?1 AND raw_id IS NOT NULL",
        login, sql::Blob{login});
}

std::set<JobKey> keys_with_uid(sql::Database& database, std::uint32_t uid) {
    return database.column<std::set<JobKey>>("SELECT job_key FROM job_summaries WHERE uid = ?", uid);
}

bool has_damaged_record_naming(sql::Database& database, JobKey key, const std::string& login) {
    for (auto rows = database.query(
             "SELECT node, first_seen, record, checksum FROM node_usage WHERE raw_id = ? AND instr(record, ?)", key,
             sql::Blob{login});
         rows.next();) {
        if (!usage_in({rows, 2}, key, rows.view(0), rows.time(1))) return true;
    }
    for (auto rows = database.query(
             "SELECT id, record, checksum FROM accounted_jobs WHERE job_key = ? AND instr(record, ?)", key, login);
         rows.next();) {
        if (AccountedHistory history; !add_accounted_in({rows, 1}, rows.view(0), history)) return true;
    }
    return false;
}

// Which logins the records have with each uid.
struct UidHistory {
    std::optional<WallTime> first;  // These two are of the person's own records.
    std::optional<WallTime> last;
    std::set<std::string> other_logins;

    void add(const RecordOwner& record, const Person& person) {
        if (record.login.empty()) return;
        if (record.login != person.login) {
            other_logins.insert(record.login);
        } else if (person.owns(record)) {
            lower_to(first, std::optional{record.from});
            raise_to(last, std::optional{record.to});
        }
    }
};

}  // namespace

std::optional<std::uint32_t> RecordOwner::uid_without_login() const {
    if (uid) return login.empty() ? uid : std::nullopt;
    return parse_integer<std::uint32_t>(login);
}

RecordOwner owner_of(const SlurmJob& job) {
    const JobIdentity& who = job.identity;
    return with_times(owner_named(who.raw_id, who.uid, who.user, who.account), job.submit, job.start, job.end,
                      is_final(job.state));
}

RecordOwner owner_of(const NodeUsage& part) {
    const JobIdentity& who = part.identity;
    RecordOwner owner = owner_named(who.raw_id, who.uid, who.user, who.account);
    owner.from = part.first_seen;
    owner.to = std::max(part.first_seen, part.until);
    owner.has_ended = part.ended;
    return owner;
}

RecordOwner owner_of(const AccountedJob& job, JobKey key) {
    return with_times(owner_named(key, job.uid.unpacked(), job.user.view(), job.account.view()), moment(job.submit),
                      moment(job.start), moment(job.end), static_cast<bool>(job.end));
}

RecordOwner owner_of(const JobSummary& job) {
    return with_times(owner_named(job.handle.key, job.uid, view_of(job.user), view_of(job.account)), job.submit,
                      job.start, job.until(), job.end.has_value());
}

RecordOwner owner_of(const PolicyRecord& record) {
    const auto uid = record.uid ? std::optional{static_cast<std::uint32_t>(*record.uid)} : std::nullopt;
    return with_times(owner_named(record.raw_id.value_or(0), uid, view_of(record.user), view_of(record.account)),
                      record.submit, record.time, {}, false);
}

bool Person::owns(const RecordOwner& record) const {
    if (record.from >= until && (has_given_limit || !record.has_ended)) return false;
    if (record.login == login) return true;
    const auto uid = record.uid_without_login();
    return std::ranges::any_of(uids, [&](const UidTenure& tenure) {
        return uid == tenure.uid && record.from >= tenure.since && record.from < tenure.until;
    });
}

std::vector<RecordOwner> StoreReader::owners_under(JobKey key) const {
    std::vector<RecordOwner> owners;
    AccountedHistory history;
    add_accounted(key, history);
    owners.reserve(history.jobs.size());
    for (const AccountedJob& job : history.jobs) owners.push_back(owner_of(job, key));
    // One may outlive its records for a while.
    for (auto rows = database().query("SELECT record, checksum FROM job_summaries WHERE job_key = ?", key);
         rows.next();) {
        JobSummary job;
        job.handle.key = key;
        if (const StoredRecord record{rows, 0}; !record.fails_checksum() && decode_summary(record.bytes, job))
            owners.push_back(owner_of(job));
    }
    if (key <= 0) return owners;
    const auto raw_id = static_cast<RawJobId>(key);
    for (const SlurmJob& job : slurm_jobs(raw_id)) owners.push_back(owner_of(job));
    for (const NodeUsage& part : usages(raw_id, false)) owners.push_back(owner_of(part));
    for (const auto& [row, record] : policy_rows_of(key)) owners.push_back(owner_of(record));
    return owners;
}

void StoreReader::find_uids(Person& person, const LoginLookup& host) const {
    std::map<std::uint32_t, UidHistory> histories;
    const auto read = [&](JobKey key) {
        for (const RecordOwner& record : owners_under(key)) {
            if (const auto uid = record.uid ? record.uid : record.uid_without_login())
                histories[*uid].add(record, person);
        }
    };
    const std::set<JobKey> named = keys_that_may_name(database(), person.login);
    std::ranges::for_each(named, read);

    std::set<std::uint32_t> uids;
    for (const auto& [uid, history] : histories) {
        if (history.first) uids.insert(uid);
    }
    const auto on_host = host.uid_of(person.login);
    // A number is a uid, unless it is someone's login.
    const auto number = uids.empty() && !on_host ? parse_integer<std::uint32_t>(person.login) : std::nullopt;
    if (const auto uid = on_host ? on_host : number) uids.insert(*uid);

    for (const std::uint32_t uid : uids) {
        for (const JobKey key : keys_with_uid(database(), uid)) {
            if (!named.contains(key)) read(key);
        }
        UidHistory& history = histories[uid];
        if (const Text holder = host.login_of(uid); holder && holder != person.login)
            history.other_logins.insert(*holder);
        if (history.other_logins.empty() || (number && person.has_given_limit)) {
            person.uids.insert({uid});
        } else if (history.first && history.last) {
            person.uids.insert({uid, *history.first, *history.last + 1ms});
        }
        person.other_logins.merge(history.other_logins);
    }
    // An interrupted erasure may have removed every record that had both the login and a uid.
    if (erasure_of(person.login) != ErasureState::unfinished) return;
    auto known = database().column<std::set<std::uint32_t>>("SELECT DISTINCT uid FROM job_summaries WHERE uid >= 0");
    for (const auto& entry : histories) known.insert(entry.first);
    for (const std::uint32_t uid : known) add_erased_tenures(person, uid);
}

PersonRecords StoreReader::records_of(const Person& person) const {
    std::set<JobKey> candidates = keys_that_may_name(database(), person.login);
    for (const UidTenure& tenure : person.uids) {
        candidates.merge(keys_with_uid(database(), tenure.uid));
        candidates.merge(database().column<std::set<JobKey>>("SELECT job_key FROM job_summaries WHERE user = ?",
                                                             std::to_string(tenure.uid)));
    }
    PersonRecords found;
    for (const JobKey key : candidates) {
        bool is_owned = false;
        std::set<WallTime> submissions;
        for (const RecordOwner& record : owners_under(key)) {
            if (!person.owns(record)) continue;
            is_owned = true;
            if (record.submit) submissions.insert(*record.submit);
            lower_to(found.first, std::optional{record.from});
            raise_to(found.last, std::optional{record.to});
            if (!record.account.empty()) found.accounts.insert(record.account);
        }
        if (is_owned) found.jobs += std::max<std::int64_t>(std::ssize(submissions), 1);
        if (is_owned || (!damage_of(key).empty() && has_damaged_record_naming(database(), key, person.login)))
            found.keys.insert(key);
    }
    found.other_mentions =
        std::ssize(policy_mentions_of(person)) +
        database()
            .integer("SELECT count(*) FROM damaged_records WHERE instr(record, ?)", sql::Blob{person.login})
            .value_or(0);
    return found;
}

std::map<std::int64_t, PolicyRecord> StoreReader::policy_mentions_of(const Person& person) const {
    std::set<std::string> names{person.login};
    for (const UidTenure& tenure : person.uids) {
        if (tenure.until == WallTime::max()) names.insert("uid " + std::to_string(tenure.uid));
    }
    std::map<std::int64_t, PolicyRecord> cleaned;
    for (auto rows = database().query("SELECT id, time, by_admin, evidence FROM policy_log WHERE by_admin <> ''");
         rows.next();) {
        if (person.has_given_limit && rows.time(1) >= person.until) continue;
        PolicyRecord record;
        record.by = rows.text(2);
        record.evidence = known_text(without_login(rows.view(3), person.login));
        if (names.contains(*record.by)) {
            record.by = erased_user;
            record.evidence.reset();
        }
        if (record.by != rows.view(2) || view_of(record.evidence) != rows.view(3)) cleaned[rows.integer(0)] = record;
    }
    return cleaned;
}

}  // namespace sjoule
