#include "store/database/schema.hpp"

#include <fmt/core.h>

namespace sjoule {
namespace {

constexpr std::int64_t application_id = 0x736a6c65;  // "sjle"
constexpr std::size_t oldest_released_schema = 2;

// Times are Unix milliseconds and energy is microjoules. `record` and `batch` hold messages of
// link/protocol/sjoule.proto, but an accounted job is as slurm/sacct/accounted_codec.hpp writes it. `job_summaries` and
// `day_totals` can be made again from the rest. A `checksum` is the CRC-32 of its row's record, and is null in the rows
// from before version 3. Each change here needs the same change in the migration below.
constexpr const char* tables_of_version_3 = R"sql(
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE slurm_jobs (
    raw_id INTEGER NOT NULL,
    submit INTEGER NOT NULL,
    restart_count INTEGER,
    alias TEXT,
    alias_number INTEGER,
    uid INTEGER,
    user TEXT NOT NULL,
    account TEXT NOT NULL,
    partition_name TEXT NOT NULL,
    name TEXT NOT NULL,
    hostlist TEXT NOT NULL,
    cpus INTEGER,
    gpus INTEGER,
    memory_bytes INTEGER,
    start_time INTEGER,
    end_time INTEGER,
    limit_seconds INTEGER,
    state TEXT NOT NULL,
    is_final INTEGER NOT NULL,
    inquiries_left INTEGER NOT NULL,
    shards_by_node TEXT NOT NULL,
    asked_all_memory INTEGER NOT NULL,
    waiting_tasks TEXT NOT NULL,
    is_batch INTEGER,
    qos TEXT NOT NULL,
    reservation TEXT NOT NULL,
    uses_mps INTEGER NOT NULL,
    options TEXT NOT NULL DEFAULT '',
    tag TEXT NOT NULL DEFAULT '',
    engine INTEGER,
    rule TEXT NOT NULL DEFAULT '',
    run_hash INTEGER,
    folder_hash INTEGER,
    PRIMARY KEY (raw_id, submit)
) WITHOUT ROWID;
CREATE INDEX slurm_jobs_by_alias ON slurm_jobs (alias_number, alias) WHERE alias_number IS NOT NULL;
CREATE INDEX slurm_jobs_unsettled ON slurm_jobs (raw_id) WHERE inquiries_left > 0;
CREATE INDEX slurm_jobs_unsettled_by_uid ON slurm_jobs (uid) WHERE inquiries_left > 0;

CREATE TABLE node_usage (
    id INTEGER PRIMARY KEY,
    raw_id INTEGER NOT NULL,
    node TEXT NOT NULL,
    first_seen INTEGER NOT NULL,
    restart_count INTEGER,
    alias TEXT,
    alias_number INTEGER,
    ended INTEGER NOT NULL,
    inquiries_left INTEGER NOT NULL,
    record BLOB NOT NULL,
    checksum INTEGER,
    UNIQUE (raw_id, node, first_seen)
);
CREATE INDEX node_usage_by_alias ON node_usage (alias_number, alias) WHERE alias_number IS NOT NULL;
CREATE INDEX node_usage_unsettled ON node_usage (raw_id) WHERE inquiries_left > 0;

CREATE TABLE step_usage (
    usage_id INTEGER NOT NULL REFERENCES node_usage,
    step TEXT NOT NULL,
    record BLOB NOT NULL,
    checksum INTEGER,
    PRIMARY KEY (usage_id, step)
) WITHOUT ROWID;

CREATE TABLE agent_epochs (
    node TEXT NOT NULL,
    epoch INTEGER NOT NULL,
    last_sequence INTEGER NOT NULL,
    first_heard INTEGER,
    last_heard INTEGER,
    PRIMARY KEY (node, epoch)
) WITHOUT ROWID;

CREATE TABLE journal (
    id INTEGER PRIMARY KEY,
    node TEXT NOT NULL,
    batch BLOB NOT NULL,
    until INTEGER NOT NULL DEFAULT 0,
    checksum INTEGER
);
CREATE INDEX journal_by_node ON journal (node);
CREATE INDEX journal_by_time ON journal (until);

CREATE TABLE series_blocks (
    id INTEGER PRIMARY KEY,
    usage_id INTEGER NOT NULL REFERENCES node_usage,
    end_time INTEGER NOT NULL,
    series BLOB NOT NULL,
    format INTEGER NOT NULL DEFAULT 1,
    is_thinned INTEGER NOT NULL DEFAULT 0,
    checksum INTEGER
);
CREATE INDEX series_blocks_by_usage ON series_blocks (usage_id);
CREATE INDEX series_blocks_by_age ON series_blocks (is_thinned, end_time);

CREATE TABLE job_quarters (
    usage_id INTEGER NOT NULL REFERENCES node_usage,
    start_time INTEGER NOT NULL,
    microjoules INTEGER NOT NULL,
    PRIMARY KEY (usage_id, start_time)
) WITHOUT ROWID;

CREATE TABLE node_ledger (
    grain INTEGER NOT NULL,
    start_time INTEGER NOT NULL,
    node TEXT NOT NULL,
    from_time INTEGER NOT NULL,
    to_time INTEGER NOT NULL,
    jobs INTEGER NOT NULL,
    idle INTEGER NOT NULL,
    system INTEGER NOT NULL,
    estimated INTEGER NOT NULL,
    covered_microseconds INTEGER NOT NULL,
    held INTEGER NOT NULL,
    cpu INTEGER,
    dram INTEGER,
    gpu INTEGER,
    rest INTEGER,
    whole_microseconds INTEGER NOT NULL,
    PRIMARY KEY (grain, start_time, node)
) WITHOUT ROWID;

CREATE TABLE time_off (
    node TEXT NOT NULL,
    to_time INTEGER NOT NULL,
    from_time INTEGER NOT NULL,
    is_open INTEGER NOT NULL,
    PRIMARY KEY (node, to_time)
) WITHOUT ROWID;
CREATE INDEX time_off_by_end ON time_off (to_time);

CREATE TABLE baselines (
    node TEXT NOT NULL,
    meter TEXT NOT NULL,
    kind TEXT NOT NULL,
    milliwatts INTEGER NOT NULL,
    PRIMARY KEY (node, meter)
);
CREATE INDEX baselines_by_kind ON baselines (kind);

CREATE TABLE accounted_jobs (
    row_id INTEGER PRIMARY KEY,
    job_key INTEGER NOT NULL,
    id TEXT NOT NULL,
    submit_seconds INTEGER,
    record TEXT NOT NULL,
    checksum INTEGER
);
CREATE INDEX accounted_jobs_by_key ON accounted_jobs (job_key);
CREATE INDEX accounted_jobs_by_id ON accounted_jobs (id, submit_seconds);

CREATE TABLE job_summaries (
    last_time INTEGER NOT NULL,
    job_key INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    first_time INTEGER NOT NULL,
    record BLOB NOT NULL,
    start_time INTEGER,
    ran INTEGER NOT NULL,
    id_number INTEGER NOT NULL,
    uid INTEGER,
    user TEXT NOT NULL,
    checksum INTEGER,
    PRIMARY KEY (last_time, job_key, attempt)
) WITHOUT ROWID;
CREATE INDEX job_summaries_by_key ON job_summaries (job_key);
CREATE INDEX job_summaries_by_number ON job_summaries (id_number);
CREATE INDEX job_summaries_by_uid ON job_summaries (uid) WHERE uid IS NOT NULL;
CREATE INDEX job_summaries_by_user ON job_summaries (user);

CREATE TABLE unsummarised (job_key INTEGER PRIMARY KEY, need INTEGER NOT NULL);
CREATE INDEX unsummarised_by_need ON unsummarised (need);

CREATE TABLE running_labels (
    job_key INTEGER NOT NULL,
    uid INTEGER NOT NULL,
    user TEXT NOT NULL,
    id_number INTEGER NOT NULL,
    first_time INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    PRIMARY KEY (job_key, uid, user, id_number)
) WITHOUT ROWID;
CREATE INDEX running_labels_by_uid ON running_labels (uid);
CREATE INDEX running_labels_by_user ON running_labels (user);
CREATE INDEX running_labels_by_number ON running_labels (id_number);
CREATE INDEX running_labels_by_time ON running_labels (first_time);

CREATE TABLE policy_log (
    id INTEGER PRIMARY KEY,
    time INTEGER NOT NULL,
    action TEXT NOT NULL,
    job TEXT,
    raw_id INTEGER,
    submit INTEGER,
    uid INTEGER,
    user TEXT,
    account TEXT,
    rule TEXT,
    mode TEXT,
    measured REAL,
    threshold REAL,
    unit TEXT,
    evidence TEXT,
    outcome TEXT,
    until INTEGER,
    by_admin TEXT
);
CREATE INDEX policy_log_by_job ON policy_log (raw_id);
CREATE INDEX policy_log_by_action ON policy_log (action);

CREATE TABLE policy_cases (
    raw_id INTEGER NOT NULL,
    submit INTEGER NOT NULL,
    rule TEXT NOT NULL,
    terms TEXT NOT NULL,
    phase INTEGER NOT NULL,
    mode INTEGER NOT NULL,
    told_at INTEGER NOT NULL,
    counted_from INTEGER NOT NULL,
    judged_until INTEGER NOT NULL,
    counted_microseconds INTEGER NOT NULL,
    PRIMARY KEY (raw_id, submit, rule)
) WITHOUT ROWID;

CREATE TABLE policy_contacts (
    uid INTEGER NOT NULL,
    kind INTEGER NOT NULL,
    time INTEGER NOT NULL,
    PRIMARY KEY (uid, kind)
) WITHOUT ROWID;

CREATE TABLE intensities (
    source TEXT NOT NULL,
    to_time INTEGER NOT NULL,
    from_time INTEGER NOT NULL,
    grams_per_kwh REAL NOT NULL,
    is_forecast INTEGER NOT NULL,
    PRIMARY KEY (source, to_time)
) WITHOUT ROWID;

CREATE TABLE forecasts (
    source TEXT NOT NULL,
    issued INTEGER NOT NULL,
    to_time INTEGER NOT NULL,
    from_time INTEGER NOT NULL,
    grams_per_kwh REAL NOT NULL,
    PRIMARY KEY (source, issued, to_time)
) WITHOUT ROWID;

CREATE TABLE carbon_plans (
    number INTEGER NOT NULL,
    submit INTEGER NOT NULL,
    state INTEGER NOT NULL,
    allowed_until INTEGER NOT NULL,
    start_time INTEGER NOT NULL,
    earlier_start INTEGER NOT NULL,
    intensity REAL,
    intensity_at_submit REAL,
    joules REAL,
    PRIMARY KEY (number, submit)
) WITHOUT ROWID;
CREATE INDEX carbon_plans_open ON carbon_plans (state) WHERE state < 2;

CREATE TABLE day_totals (
    day INTEGER NOT NULL,
    kind INTEGER NOT NULL,
    from_time INTEGER,
    to_time INTEGER,
    basis INTEGER,
    checksum INTEGER,
    record BLOB,
    UNIQUE (day, kind)
);

CREATE TABLE damaged_records (
    job_key INTEGER NOT NULL,
    kind INTEGER NOT NULL,
    row_id INTEGER NOT NULL,
    item TEXT NOT NULL,
    node TEXT NOT NULL,
    time INTEGER,
    set_aside INTEGER NOT NULL,
    is_replaced INTEGER NOT NULL,
    record BLOB NOT NULL
);
CREATE INDEX damaged_records_by_key ON damaged_records (job_key);

CREATE TABLE erased_people (
    hash BLOB NOT NULL,
    since INTEGER NOT NULL,
    until INTEGER NOT NULL,
    person BLOB NOT NULL,
    is_finished INTEGER NOT NULL,
    PRIMARY KEY (hash, since, until, person)
) WITHOUT ROWID;

CREATE TABLE erased_runs (
    job_key INTEGER NOT NULL,
    submit INTEGER,
    from_time INTEGER NOT NULL,
    to_time INTEGER NOT NULL
);
CREATE INDEX erased_runs_by_key ON erased_runs (job_key);

CREATE TABLE energy_writes (
    raw_id INTEGER NOT NULL,
    submit INTEGER NOT NULL,
    end_time INTEGER NOT NULL,
    state INTEGER NOT NULL,
    tries INTEGER NOT NULL,
    joules INTEGER,
    PRIMARY KEY (raw_id, submit)
) WITHOUT ROWID;
CREATE INDEX energy_writes_by_state ON energy_writes (state, end_time);

CREATE TABLE limit_extensions (
    raw_id INTEGER PRIMARY KEY,
    original_minutes INTEGER NOT NULL,
    extended_minutes INTEGER NOT NULL
);
)sql";

constexpr const char* migration_from_2_to_3 = R"sql(
ALTER TABLE slurm_jobs ADD COLUMN options TEXT NOT NULL DEFAULT '';
ALTER TABLE slurm_jobs ADD COLUMN tag TEXT NOT NULL DEFAULT '';
ALTER TABLE slurm_jobs ADD COLUMN engine INTEGER;
ALTER TABLE slurm_jobs ADD COLUMN rule TEXT NOT NULL DEFAULT '';
ALTER TABLE slurm_jobs ADD COLUMN run_hash INTEGER;
ALTER TABLE slurm_jobs ADD COLUMN folder_hash INTEGER;
CREATE INDEX slurm_jobs_unsettled_by_uid ON slurm_jobs (uid) WHERE inquiries_left > 0;

UPDATE unsummarised SET need = 0 WHERE need = 1;
CREATE TABLE running_labels (
    job_key INTEGER NOT NULL,
    uid INTEGER NOT NULL,
    user TEXT NOT NULL,
    id_number INTEGER NOT NULL,
    first_time INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    PRIMARY KEY (job_key, uid, user, id_number)
) WITHOUT ROWID;
CREATE INDEX running_labels_by_uid ON running_labels (uid);
CREATE INDEX running_labels_by_user ON running_labels (user);
CREATE INDEX running_labels_by_number ON running_labels (id_number);
CREATE INDEX running_labels_by_time ON running_labels (first_time);

CREATE TABLE time_off (
    node TEXT NOT NULL,
    to_time INTEGER NOT NULL,
    from_time INTEGER NOT NULL,
    is_open INTEGER NOT NULL,
    PRIMARY KEY (node, to_time)
) WITHOUT ROWID;
CREATE INDEX time_off_by_end ON time_off (to_time);

ALTER TABLE node_usage ADD COLUMN checksum INTEGER;
ALTER TABLE step_usage ADD COLUMN checksum INTEGER;
ALTER TABLE journal ADD COLUMN checksum INTEGER;
ALTER TABLE series_blocks ADD COLUMN checksum INTEGER;
ALTER TABLE accounted_jobs ADD COLUMN checksum INTEGER;

REPLACE INTO unsummarised SELECT DISTINCT job_key, 0 FROM job_summaries;
DELETE FROM job_summaries;
ALTER TABLE job_summaries ADD COLUMN checksum INTEGER;
DROP INDEX job_summaries_by_uid;
CREATE INDEX job_summaries_by_uid ON job_summaries (uid) WHERE uid IS NOT NULL;

CREATE TABLE day_totals (
    day INTEGER NOT NULL,
    kind INTEGER NOT NULL,
    from_time INTEGER,
    to_time INTEGER,
    basis INTEGER,
    checksum INTEGER,
    record BLOB,
    UNIQUE (day, kind)
);

CREATE TABLE damaged_records (
    job_key INTEGER NOT NULL,
    kind INTEGER NOT NULL,
    row_id INTEGER NOT NULL,
    item TEXT NOT NULL,
    node TEXT NOT NULL,
    time INTEGER,
    set_aside INTEGER NOT NULL,
    is_replaced INTEGER NOT NULL,
    record BLOB NOT NULL
);
CREATE INDEX damaged_records_by_key ON damaged_records (job_key);

CREATE TABLE erased_people (
    hash BLOB NOT NULL,
    since INTEGER NOT NULL,
    until INTEGER NOT NULL,
    person BLOB NOT NULL,
    is_finished INTEGER NOT NULL,
    PRIMARY KEY (hash, since, until, person)
) WITHOUT ROWID;

CREATE TABLE erased_runs (
    job_key INTEGER NOT NULL,
    submit INTEGER,
    from_time INTEGER NOT NULL,
    to_time INTEGER NOT NULL
);
CREATE INDEX erased_runs_by_key ON erased_runs (job_key);

CREATE TABLE energy_writes (
    raw_id INTEGER NOT NULL,
    submit INTEGER NOT NULL,
    end_time INTEGER NOT NULL,
    state INTEGER NOT NULL,
    tries INTEGER NOT NULL,
    joules INTEGER,
    PRIMARY KEY (raw_id, submit)
) WITHOUT ROWID;
CREATE INDEX energy_writes_by_state ON energy_writes (state, end_time);

CREATE TABLE limit_extensions (
    raw_id INTEGER PRIMARY KEY,
    original_minutes INTEGER NOT NULL,
    extended_minutes INTEGER NOT NULL
);
)sql";

void check_cluster(sql::Database& database, const std::string& cluster) {
    auto stored = database.query("SELECT value FROM facts WHERE name = 'cluster'");
    if (!cluster.empty() && stored.next() && stored.text(0) != cluster) {
        throw sql::Failure{fmt::format("it holds the jobs of cluster {}, not {}. Give each cluster its own hub.store.",
                                       stored.text(0), cluster)};
    }
}

}  // namespace

std::size_t check_schema(sql::Database& database, const std::string& cluster) {
    const auto version = static_cast<std::size_t>(database.integer("PRAGMA user_version").value_or(0));
    const bool is_new = database.integer("SELECT count(*) FROM sqlite_master") == 0;
    if (!is_new && database.integer("PRAGMA application_id") != application_id) {
        throw sql::Failure{"it is another program's database. Set hub.store to a new file."};
    }
    if (version > latest_schema) {
        throw sql::Failure{
            fmt::format("its schema is version {} and this sjoule-hub knows up to {}. Upgrade sjoule-hub.", version,
                        latest_schema)};
    }
    if (!is_new && version < oldest_released_schema) {
        throw sql::Failure{fmt::format(
            "its schema is version {}, which only a build from before the first release wrote. Open it once with "
            "that release to migrate it, or set hub.store to a new file.",
            version)};
    }
    if (!is_new) check_cluster(database, cluster);
    return version;
}

void migrate(sql::Database& database, std::size_t from) {
    if (from != latest_schema) database.run_script(from == 0 ? tables_of_version_3 : migration_from_2_to_3);
}

void prepare_schema(sql::Database& database, const std::string& cluster) {
    const std::size_t version = check_schema(database, cluster);
    // The cache holds the pages that each of 10,000 nodes keeps changing. A long backup makes the log grow for a while.
    database.run_script("PRAGMA cache_size = -65536; PRAGMA journal_size_limit = 67108864");
    // Many commits change the same pages of an index. With a longer log, each of those is copied to the file less
    // often.
    database.run_script("PRAGMA wal_autocheckpoint = 8000");
    // An acknowledgement lets an agent delete its copy, so a commit must outlast a power cut.
    database.run_script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; BEGIN IMMEDIATE");
    migrate(database, version);
    if (!cluster.empty()) database.run("INSERT OR IGNORE INTO facts VALUES ('cluster', ?)", cluster);
    database.run_script(
        fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; COMMIT", application_id, latest_schema));
}

}  // namespace sjoule
