// Rewrites the stored records of an erased person. A new table with personal data needs a step here.
#include "link/protocol/messages.hpp"
#include "store/database/anonymise.hpp"
#include "store/database/person.hpp"
#include "store/database/records.hpp"
#include "store/database/store.hpp"
#include "store/database/summary_codec.hpp"

namespace sjoule {
namespace {

// Nothing can say whose texts a damaged record has, so it is emptied. It then still counts as damaged.
// Each function reads all of its rows first, since a table must not change under a statement that reads it.

void anonymise_steps(sql::Database& database, std::int64_t usage_id) {
    std::map<std::string, std::string> records;
    for (auto rows = database.query("SELECT step, record, checksum FROM step_usage WHERE usage_id = ?", usage_id);
         rows.next();) {
        auto step = step_in({rows, 1}, rows.view(0));
        if (step) anonymise(*step);
        records[rows.text(0)] = step ? encode(*step) : "";
    }
    for (const auto& [step, bytes] : records) {
        database.run("UPDATE step_usage SET record = ?, checksum = ? WHERE usage_id = ? AND step = ?", sql::Blob{bytes},
                     checksum_of(bytes), usage_id, step);
    }
}

void anonymise_parts(sql::Database& database, const StoreReader& store, JobKey key) {
    std::map<std::int64_t, std::string> records;
    for (auto rows =
             database.query("SELECT id, node, first_seen, record, checksum FROM node_usage WHERE raw_id = ?", key);
         rows.next();) {
        auto part = usage_in({rows, 3}, key, rows.view(1), rows.time(2));
        if (part && !store.is_erased(owner_of(*part))) continue;
        if (part) anonymise(*part);
        records[rows.integer(0)] = part ? encode(*part) : "";
    }
    for (const auto& [id, bytes] : records) {
        database.run("UPDATE node_usage SET record = ?, checksum = ? WHERE id = ?", sql::Blob{bytes},
                     checksum_of(bytes), id);
        anonymise_steps(database, id);
    }
}

void anonymise_accounted(sql::Database& database, const StoreReader& store, JobKey key) {
    std::map<std::int64_t, std::string> records;
    for (auto rows = database.query("SELECT row_id, id, record, checksum FROM accounted_jobs WHERE job_key = ?", key);
         rows.next();) {
        AccountedHistory history;
        if (!add_accounted_in({rows, 2}, rows.view(1), history)) {
            records[rows.integer(0)] = "";
        } else if (const AccountedJob& job = history.jobs.back(); store.is_erased(owner_of(job, key))) {
            records[rows.integer(0)] = encode_anonymously(job, history.steps_of(job));
        }
    }
    for (const auto& [row, text] : records) {
        // With a right checksum, an empty record would pass for a whole one.
        database.run("UPDATE accounted_jobs SET record = ?, checksum = ? WHERE row_id = ?", text,
                     text.empty() ? std::nullopt : std::optional{checksum_of(text)}, row);
    }
}

void anonymise_slurm_jobs(sql::Database& database, const StoreReader& store, RawJobId raw_id) {
    for (SlurmJob& job : store.slurm_jobs(raw_id)) {
        if (!store.is_erased(owner_of(job))) continue;
        anonymise(job);
        const JobIdentity& who = job.identity;
        const WorkflowLabels& labels = job.workflow;
        database.run(
            "UPDATE slurm_jobs SET uid = ?, user = ?, name = ?, tag = ?, qos = ?, reservation = ?, options = ?, "
            "engine = ?, rule = ?, run_hash = ?, folder_hash = ? WHERE raw_id = ? AND submit = ?",
            who.uid, who.user, who.name, who.tag, job.qos, job.reservation, job.options, labels.engine, labels.rule,
            labels.run_hash, labels.folder_hash, raw_id, job.submit);
    }
}

// They are not made again, since a job whose series have been thinned since could get a slightly different carbon.
// It gives false if one is damaged.
bool anonymise_summaries(sql::Database& database, const StoreReader& store, JobKey key) {
    std::vector<JobSummary> summaries;
    for (auto rows = database.query("SELECT attempt, record, checksum FROM job_summaries WHERE job_key = ?", key);
         rows.next();) {
        JobSummary job;
        job.handle = {key, rows.integer(0)};
        if (const StoredRecord record{rows, 1}; record.fails_checksum() || !decode_summary(record.bytes, job))
            return false;
        if (store.is_erased(owner_of(job))) summaries.push_back(std::move(job));
    }
    for (JobSummary& job : summaries) {
        anonymise(job);
        const std::string bytes = encode(job);
        database.run(
            "UPDATE job_summaries SET record = ?, checksum = ?, uid = ?, user = ? WHERE job_key = ? AND attempt = ?",
            sql::Blob{bytes}, checksum_of(bytes), job.uid, job.user, key, job.handle.attempt);
    }
    return true;
}

}  // namespace

void StoreWriter::anonymise_job(JobKey key) {
    anonymise_accounted(database(), *this, key);
    if (key > 0) anonymise_slurm_jobs(database(), *this, static_cast<RawJobId>(key));
    anonymise_parts(database(), *this, key);
    forget_job_totals_of(key);
    if (!anonymise_summaries(database(), *this, key)) {
        forget_summaries(key, false);
        mark_changed(key, false);
    }
    if (database().query("SELECT 1 FROM running_labels WHERE job_key = ?", key).next()) {
        database().run("DELETE FROM running_labels WHERE job_key = ?", key);
        mark_changed(key, false);
    }
    for (auto& [row, record] : policy_rows_of(key)) {
        if (!is_erased(owner_of(record))) continue;
        anonymise(record);
        database().run("UPDATE policy_log SET uid = ?, user = ?, evidence = ?, outcome = ? WHERE id = ?", record.uid,
                       record.user, record.evidence, record.outcome, row);
    }
    // A damaged batch was copied once for each job that it may have had.
    if (database().query("SELECT 1 FROM damaged_records WHERE job_key = ?", key).next()) {
        database().run(
            "UPDATE damaged_records SET record = x'' WHERE record IN "
            "(SELECT record FROM damaged_records WHERE job_key = ?)",
            key);
    }
}

std::size_t StoreWriter::erase_job(JobKey key, const Person& person) {
    const std::vector<RecordOwner> records = owners_under(key);
    // Slurm's records come before the parts, so a job usually needs one row.
    for (const RecordOwner& record : records) {
        if (person.owns(record)) note_erased_run(record);
    }
    anonymise_job(key);
    return records.size();
}

std::set<std::string> StoreReader::nodes_with_batches_of(const Person& person) const {
    std::set<std::string> nodes;
    for (auto rows = database().query("SELECT node, batch, checksum FROM journal"); rows.next();) {
        if (nodes.contains(rows.text(0))) continue;
        const auto batch = batch_in({rows, 1}, rows.view(0));
        const auto is_theirs = [&](const UsageUpdate& update) {
            const RecordOwner record = owner_of(update.usage);
            return person.owns(record) || is_erased(record);
        };
        if (!batch || std::ranges::any_of(batch->jobs, is_theirs)) nodes.insert(rows.text(0));
    }
    return nodes;
}

void StoreWriter::erase_mentions(const Person& person) {
    for (const auto& [row, record] : policy_mentions_of(person))
        database().run("UPDATE policy_log SET by_admin = ?, evidence = ? WHERE id = ?", record.by, record.evidence,
                       row);
    for (const UidTenure& tenure : person.uids) {
        database().run("DELETE FROM policy_contacts WHERE uid = ? AND time >= ? AND time < ?", tenure.uid, tenure.since,
                       person.has_given_limit ? std::min(tenure.until, person.until) : tenure.until);
    }
    // Packing the journal may just have set a batch aside.
    database().run(
        "UPDATE damaged_records SET record = x'' WHERE instr(record, ?) OR record IN "
        "(SELECT record FROM damaged_records AS d WHERE EXISTS (SELECT 1 FROM erased_runs WHERE job_key = d.job_key))",
        sql::Blob{person.login});
}

}  // namespace sjoule
