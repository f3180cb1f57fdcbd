#include "store/database/columns.hpp"
#include "store/database/records.hpp"
#include "store/database/store.hpp"

namespace sjoule {

std::set<JobKey> StoreReader::accounted_keys(const JobId& id) const {
    const auto [first, last] = aliases_named_by(id);
    return database().column<std::set<JobKey>>("SELECT job_key FROM accounted_jobs WHERE id BETWEEN ? AND ?", first,
                                               last);
}

void StoreReader::add_accounted(JobKey key, AccountedHistory& history) const {
    auto rows = database().query(
        "SELECT row_id, id, record, checksum FROM accounted_jobs WHERE job_key = ? ORDER BY row_id", key);
    while (rows.next()) {
        if (!add_accounted_in({rows, 2}, rows.view(1), history)) {
            note_damage({key, RecordKind::accounted, rows.integer(0), rows.text(1)});
            continue;
        }
        AccountedJob& job = history.jobs.back();
        if (key > 0 && !job.raw_id && job.id.kind == JobId::Kind::array_task) job.raw_id = static_cast<RawJobId>(key);
    }
}

// A job that has summaries also has one of these.
bool StoreReader::knows(JobKey key) const {
    return database()
        .query(
            "SELECT 1 FROM accounted_jobs WHERE job_key = ?1 UNION ALL SELECT 1 FROM slurm_jobs WHERE raw_id = ?1 "
            "UNION ALL SELECT 1 FROM node_usage WHERE raw_id = ?1 "
            "UNION ALL SELECT 1 FROM unsummarised WHERE job_key = ?1 "
            "UNION ALL SELECT 1 FROM damaged_records WHERE job_key = ?1",
            key)
        .next();
}

std::vector<AccountedRow> StoreReader::accounted_rows_like(const AccountedJob& job) const {
    std::vector<AccountedRow> found;
    const std::string id = accounted_id(job);
    auto rows = database().query(
        "SELECT row_id, job_key, record, checksum FROM accounted_jobs WHERE id = ?1 AND submit_seconds = ?2 UNION ALL "
        "SELECT row_id, job_key, record, checksum FROM accounted_jobs WHERE id = ?1 AND submit_seconds IS NULL "
        "UNION ALL SELECT row_id, job_key, record, checksum FROM accounted_jobs WHERE ?2 IS NULL AND id = ?1 "
        "AND submit_seconds IS NOT NULL",
        id, job.submit.unpacked());
    while (rows.next()) {
        const StoredRecord record{rows, 2};
        if (AccountedHistory history;
            record.checksum ? !record.fails_checksum() : add_accounted_in(record, id, history)) {
            found.push_back({rows.integer(0), rows.integer(1), rows.text(2)});
        } else {
            note_damage({rows.integer(1), RecordKind::accounted, rows.integer(0), id});
        }
    }
    return found;
}

void StoreWriter::keep(const AccountedRow& row, const AccountedJob& job) {
    const std::string id = accounted_id(job);
    // One that this import has just found must be set aside before it can count as replaced.
    set_aside({new_damage().lower_bound({row.key}), new_damage().lower_bound({row.key + 1})});
    note_replaced({row.key, RecordKind::accounted, 0, id, "",
                   job.submit ? std::optional{from_unix_seconds(*job.submit)} : std::nullopt});
    keep_unmarked(row, job);
    mark_changed(row.key, false);
}

void StoreWriter::keep_unmarked(const AccountedRow& row, const AccountedJob& job) {
    const std::string id = accounted_id(job);
    database().insert("INSERT OR REPLACE INTO accounted_jobs", {{"row_id", row.row_id},
                                                                {"job_key", row.key},
                                                                {"id", id},
                                                                {"submit_seconds", job.submit.unpacked()},
                                                                {"record", row.record},
                                                                {"checksum", checksum_of(row.record)}});
}

void StoreWriter::note_change_of(const JobIdentity& job, WallTime first_time, bool running) {
    // A new job counts as changed until its records have been looked at together, and labelled.
    if (!running || !revise_running_job(job, first_time)) mark_changed(job.raw_id, false);
    if (!job.alias || job.alias->kind != JobId::Kind::array_task) return;
    // A dump may have brought this task before its raw id was known.
    const std::string id = to_string(*job.alias);
    const auto stand_in = database().integer("SELECT job_key FROM accounted_jobs WHERE id = ? AND +job_key < 0", id);
    if (!stand_in) return;
    database().run("UPDATE accounted_jobs SET job_key = ? WHERE job_key = ?", job.raw_id, stand_in);
    mark_changed(*stand_in, false);
    mark_changed(job.raw_id, false);
}

}  // namespace sjoule
