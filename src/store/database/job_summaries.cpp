#include "store/database/records.hpp"
#include "store/database/sqlite.hpp"
#include "store/database/store.hpp"
#include "store/database/summary_codec.hpp"

namespace sjoule {
namespace {

// Why a job is in `unsummarised`. The statements below have these numbers.
enum class Need : std::uint8_t { changed = 0, running = 1, outdated = 2 };

constexpr WallTime beginning = WallTime::min();
constexpr WallTime forever = WallTime::max();

// An index finds these, and each is checked alone against `unsummarised`, which can hold 50,000 running jobs.
std::optional<sql::Rows> select_few(sql::Database& database, const SummaryScan& wanted) {
    if (wanted.key)
        return database.query("SELECT job_key, attempt, record, checksum FROM job_summaries WHERE job_key = ?",
                              *wanted.key);
    if (wanted.number)
        return database.query("SELECT job_key, attempt, record, checksum FROM job_summaries WHERE id_number = ?",
                              *wanted.number);
    if (!wanted.uid && !wanted.user) return std::nullopt;
    return database.query(
        "SELECT job_key, attempt, record, checksum FROM job_summaries INDEXED BY job_summaries_by_uid "
        "WHERE uid = ?1 AND last_time >= ?3 AND first_time <= ?4 UNION ALL "
        "SELECT job_key, attempt, record, checksum FROM job_summaries INDEXED BY job_summaries_by_user "
        "WHERE user = ?2 AND last_time >= ?3 AND first_time <= ?4 AND NOT coalesce(uid = ?1, 0)",
        wanted.uid, wanted.user, wanted.since.value_or(beginning), wanted.until.value_or(forever));
}

// A span that reaches `forever` has the jobs that have no end yet.
sql::Rows select_ended(sql::Database& database, WallTime from, WallTime to, std::optional<WallTime> until) {
    return database.query(
        "SELECT job_key, attempt, record, checksum FROM job_summaries WHERE last_time BETWEEN ? AND ? AND first_time "
        "<= ?",
        from, to == forever ? to : to - 1ms, until.value_or(forever));
}

}  // namespace

std::set<JobKey> StoreReader::unsummarised_jobs() const {
    return database().column<std::set<JobKey>>("SELECT job_key FROM unsummarised WHERE need < 2");
}

bool StoreReader::is_unsummarised(JobKey key) const {
    return database().query("SELECT 1 FROM unsummarised WHERE job_key = ? AND need < 2", key).next();
}

std::set<JobHandle> StoreReader::scan_summaries(const SummaryScan& wanted, const VisitSummary& visit) const {
    std::set<JobHandle> damaged;
    JobSummary job;
    const auto visit_rows = [&](sql::Rows rows, const auto& is_superseded) {
        while (rows.next()) {
            job.handle = {rows.integer(0), rows.integer(1)};
            if (is_superseded(job.handle.key)) continue;
            if (const StoredRecord record{rows, 2}; !record.fails_checksum() && decode_summary(record.bytes, job)) {
                visit(job);
                continue;
            }
            damaged.insert(job.handle);
            note_damage({job.handle.key, RecordKind::summary, job.handle.key, rows.text(1)});
        }
    };
    if (auto few = select_few(database(), wanted)) {
        visit_rows(std::move(*few), [&](JobKey key) { return is_unsummarised(key); });
        return damaged;
    }
    // A job that is marked as running has no stored summaries.
    const auto superseded = database().column<std::set<JobKey>>("SELECT job_key FROM unsummarised WHERE need = 0");
    const std::vector all{std::pair{wanted.since.value_or(beginning), forever}};
    for (const auto& [from, to] : wanted.ends.empty() ? all : wanted.ends)
        visit_rows(select_ended(database(), from, to, wanted.until),
                   [&](JobKey key) { return superseded.contains(key); });
    return damaged;
}

void StoreWriter::mark_changed(JobKey key, bool running) {
    database().run("INSERT OR REPLACE INTO unsummarised VALUES (?, ?)", key, running ? Need::running : Need::changed);
}

void StoreWriter::outdate_summaries() {
    database().run("INSERT OR IGNORE INTO unsummarised SELECT job_key, 2 FROM job_summaries");
}

void StoreWriter::outdate_all_jobs() {
    database().run("UPDATE unsummarised SET need = 0 WHERE need <> 2");
    database().run("DELETE FROM day_totals");
    outdate_summaries();
    database().run(
        "INSERT OR IGNORE INTO unsummarised SELECT raw_id, 0 FROM slurm_jobs UNION ALL SELECT raw_id, 0 FROM "
        "node_usage UNION ALL SELECT job_key, 0 FROM accounted_jobs");
}

std::vector<JobKey> StoreWriter::jobs_to_summarise(int most) const {
    return database().column<std::vector<JobKey>>(
        "SELECT job_key FROM unsummarised WHERE need IN (0, 2) ORDER BY need LIMIT ?", most);
}

void StoreWriter::forget_summaries(JobKey key, bool running) {
    forget_job_totals_of(key);
    database().run("DELETE FROM job_summaries WHERE job_key = ?", key);
    database().run("DELETE FROM unsummarised WHERE job_key = ?", key);
    database().run("DELETE FROM running_labels WHERE job_key = ?", key);
    if (!running) return;
    mark_changed(key, true);
    label_running_job(key);
}

void StoreWriter::keep(const JobSummary& job) {
    std::optional<WallTime> first = job.submit;
    for (const auto& time : {job.start, job.until()}) lower_to(first, time);
    // A clock that was set back can put a job's end before its start.
    const WallTime last = std::max(job.until().value_or(forever), job.start.value_or(beginning));
    forget_job_totals_at(last);
    const std::string record = encode(job);
    database().insert("INSERT INTO job_summaries", {{"last_time", last},
                                                    {"job_key", job.handle.key},
                                                    {"attempt", job.handle.attempt},
                                                    {"first_time", first.value_or(beginning)},
                                                    {"record", sql::Blob{record}},
                                                    {"start_time", job.start},
                                                    {"ran", job.ran},
                                                    {"id_number", job.id->number},
                                                    {"uid", job.uid},
                                                    {"user", view_of(job.user)},
                                                    {"checksum", checksum_of(record)}});
}

}  // namespace sjoule
