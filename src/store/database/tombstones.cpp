// What the store remembers of an erasure, so that no source brings the person back.
#include <fmt/format.h>

#include "core/model/erased.hpp"
#include "link/protocol/signer.hpp"
#include "store/database/person.hpp"
#include "store/database/sqlite.hpp"
#include "store/database/store.hpp"

namespace sjoule {
namespace {

// It is made at the first erasure, and keeps a hash from being looked up in a table or matched with another store's.
constexpr const char* salt_fact = "erasure_salt";

std::string login_hash(const std::string& salt, const std::string& login) { return sha256(salt + " login " + login); }

std::string uid_hash(const std::string& salt, std::uint32_t uid) { return sha256(fmt::format("{} uid {}", salt, uid)); }

bool was_erased_at(sql::Database& database, const std::string& hash, WallTime time) {
    return database
        .query("SELECT 1 FROM erased_people WHERE hash = ?1 AND since <= ?2 AND ?2 < until", sql::Blob{hash}, time)
        .next();
}

bool is_in_erased_run(sql::Database& database, const RecordOwner& record) {
    // Records with the same id and submission are of one job, whichever logins they have. A record that lacks its
    // submission, as a node's part does, or its login, is of the job whose time it overlaps.
    return database
        .query(
            "SELECT 1 FROM erased_runs WHERE job_key = ? AND (submit = ? OR (? AND from_time <= ? AND to_time >= ?))",
            record.key, record.submit, !record.submit || record.login.empty() || record.uid_without_login(), record.to,
            record.from)
        .next();
}

}  // namespace

bool StoreReader::has_erasures() const { return database().query("SELECT 1 FROM erased_people").next(); }

bool StoreReader::has_unfinished_erasure() const {
    return database().query("SELECT 1 FROM erased_people WHERE NOT is_finished").next();
}

ErasureState StoreReader::erasure_of(const std::string& login) const {
    const auto is_finished = database().integer("SELECT min(is_finished) FROM erased_people WHERE person = ?",
                                                sql::Blob{login_hash(fact(salt_fact).value_or(""), login)});
    if (!is_finished) return ErasureState::none;
    return *is_finished != 0 ? ErasureState::finished : ErasureState::unfinished;
}

bool StoreReader::is_erased(const RecordOwner& record) const {
    if (record.login == erased_user) return true;
    const Text salt = fact(salt_fact);
    if (!salt) return false;
    if (!record.login.empty() && was_erased_at(database(), login_hash(*salt, record.login), record.from)) return true;
    const auto uid = record.uid_without_login();
    return (uid && was_erased_at(database(), uid_hash(*salt, *uid), record.from)) ||
           is_in_erased_run(database(), record);
}

void StoreReader::add_erased_tenures(Person& person, std::uint32_t uid) const {
    const std::string salt = fact(salt_fact).value_or("");
    for (auto rows = database().query("SELECT since, until FROM erased_people WHERE hash = ? AND person = ?",
                                      sql::Blob{uid_hash(salt, uid)}, sql::Blob{login_hash(salt, person.login)});
         rows.next();)
        person.uids.insert({uid, rows.time(0), rows.time(1)});
}

void StoreWriter::begin_erasure(const Person& person) {
    database().run("INSERT OR IGNORE INTO facts VALUES (?, hex(randomblob(16)))", std::string_view{salt_fact});
    const std::string salt = fact(salt_fact).value_or("");
    const std::string own_hash = login_hash(salt, person.login);
    const auto remember = [&](const std::string& hash, WallTime since, WallTime until) {
        database().run("INSERT OR REPLACE INTO erased_people VALUES (?, ?, ?, ?, 0)", sql::Blob{hash}, since,
                       std::min(until, person.until), sql::Blob{own_hash});
    };
    remember(own_hash, WallTime::min(), WallTime::max());
    for (const UidTenure& tenure : person.uids) remember(uid_hash(salt, tenure.uid), tenure.since, tenure.until);
}

void StoreWriter::finish_erasure(const std::string& login) {
    database().run("UPDATE erased_people SET is_finished = 1 WHERE person = ?",
                   sql::Blob{login_hash(fact(salt_fact).value_or(""), login)});
}

bool StoreWriter::note_erased_run(const RecordOwner& record) {
    // The parts of a large job all differ a little in their times, and need no row each.
    const bool is_known =
        record.submit ? database()
                            .query("SELECT 1 FROM erased_runs WHERE job_key = ? AND submit = ? AND to_time >= ?",
                                   record.key, record.submit, record.to)
                            .next()
                      : is_in_erased_run(database(), record);
    if (!is_known)
        database().run("INSERT INTO erased_runs VALUES (?, ?, ?, ?)", record.key, record.submit, record.from,
                       record.to);
    return !is_known;
}

bool StoreWriter::stays_erased(const RecordOwner& record) {
    if (!is_erased(record)) return false;
    // The record may come while the erasure goes on. It then hides whose job this was, so the rest must go with it.
    if (note_erased_run(record)) anonymise_job(record.key);
    return true;
}

}  // namespace sjoule
