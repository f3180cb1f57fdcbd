#include "store/database/sqlite.hpp"
#include "store/database/store.hpp"

// A running job has no stored summary, so this table is its index. It has a row for each owner and number in any record
// under the job's key, since an id can come round again. All rows of a key have the same first time and revision. They
// count only while `unsummarised` has the job as running.
namespace sjoule {
namespace {

constexpr std::int64_t unknown_uid = -1;

struct RunningLabel {
    std::int64_t uid = unknown_uid;
    std::string user;
    std::uint32_t number = 0;

    auto operator<=>(const RunningLabel&) const = default;
};

RunningLabel running_label_of(const JobIdentity& job) {
    return {job.uid ? *job.uid : unknown_uid, job.user, job.alias ? job.alias->number : job.raw_id};
}

void add_running_label(sql::Database& database, JobKey key, const RunningLabel& label, WallTime first_time,
                       std::int64_t revision) {
    database.run("INSERT OR IGNORE INTO running_labels VALUES (?, ?, ?, ?, ?, ?)", key, label.uid, label.user,
                 label.number, first_time, revision);
}

sql::Rows select_running(sql::Database& database, const SummaryScan& wanted) {
    if (wanted.number)
        return database.query("SELECT job_key, revision FROM running_labels WHERE id_number = ?", *wanted.number);
    if (wanted.uid || wanted.user) {
        return database.query(
            "SELECT job_key, revision FROM running_labels WHERE uid = ?1 AND +first_time <= ?3 UNION ALL "
            "SELECT job_key, revision FROM running_labels WHERE user = ?2 AND +first_time <= ?3",
            wanted.uid, wanted.user, wanted.until.value_or(WallTime::max()));
    }
    if (wanted.until)
        return database.query("SELECT job_key, revision FROM running_labels WHERE first_time <= ?", *wanted.until);
    return database.query("SELECT job_key, revision FROM running_labels");
}

}  // namespace

Revisions StoreReader::revisions(const SummaryScan& wanted) const {
    Revisions all;
    for (auto rows = select_running(database(), wanted); rows.next();)
        all.emplace_hint(all.end(), rows.integer(0), rows.integer(1));
    for (auto rows = database().query("SELECT job_key FROM unsummarised WHERE need = 0"); rows.next();)
        all[rows.integer(0)] = std::nullopt;
    return all;
}

void StoreWriter::label_running_job(JobKey key) {
    std::set<RunningLabel> labels;
    WallTime first_time = WallTime::max();
    for (const SlurmJob& job : slurm_jobs(static_cast<RawJobId>(key))) {
        labels.insert(running_label_of(job.identity));
        first_time = std::min({first_time, job.submit, job.start.value_or(job.submit)});
    }
    for (const NodeUsage& part : usages(static_cast<RawJobId>(key), false)) {
        labels.insert(running_label_of(part.identity));
        first_time = std::min(first_time, part.first_seen);
    }
    AccountedHistory accounting;
    add_accounted(key, accounting);
    for (const AccountedJob& job : accounting.jobs) {
        labels.insert({job.uid ? *job.uid : unknown_uid, std::string{job.user.view()}, job.id.number});
        const std::uint32_t submit = job.submit.value_or(0);
        first_time = std::min(first_time, from_unix_seconds(std::min(submit, job.start.value_or(submit))));
    }
    // At random, so that it repeats none from an earlier time that the job was labelled.
    const std::int64_t revision = database().integer("SELECT random() / 2").value_or(0);
    for (const RunningLabel& label : labels) add_running_label(database(), key, label, first_time, revision);
}

bool StoreWriter::revise_running_job(const JobIdentity& job, WallTime first_time) {
    WallTime labelled_time;
    std::int64_t revision = 0;
    if (auto row = database().query("SELECT first_time, revision FROM running_labels WHERE job_key = ?", job.raw_id);
        row.next()) {
        labelled_time = row.time(0);
        revision = row.integer(1);
    } else {
        return false;
    }
    add_running_label(database(), job.raw_id, running_label_of(job), labelled_time, revision);
    database().run("UPDATE running_labels SET revision = ? WHERE job_key = ?", revision + 1, job.raw_id);
    if (first_time < labelled_time)
        database().run("UPDATE running_labels SET first_time = ? WHERE job_key = ?", first_time, job.raw_id);
    return true;
}

}  // namespace sjoule
