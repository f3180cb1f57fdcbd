#include "store/schema.hpp"

#include <fmt/core.h>

#include <array>

namespace sjoule {
namespace {

constexpr std::int64_t application_id = 0x736a6c65;  // "sjle"

// The schema's version is the number of these that have run. Add to the list; never edit a released one.
// Times are Unix milliseconds and energy is microjoules. `record` and `batch` hold messages of wire/sjoule.proto.
constexpr std::array migrations{R"sql(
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
    PRIMARY KEY (raw_id, submit)
) WITHOUT ROWID;
CREATE INDEX slurm_jobs_by_alias ON slurm_jobs (alias_number, alias) WHERE alias_number IS NOT NULL;
CREATE INDEX slurm_jobs_unsettled ON slurm_jobs (raw_id) WHERE inquiries_left > 0;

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
    UNIQUE (raw_id, node, first_seen)
);
CREATE INDEX node_usage_by_alias ON node_usage (alias_number, alias) WHERE alias_number IS NOT NULL;
CREATE INDEX node_usage_unsettled ON node_usage (raw_id) WHERE inquiries_left > 0;

CREATE TABLE step_usage (
    usage_id INTEGER NOT NULL REFERENCES node_usage,
    step TEXT NOT NULL,
    record BLOB NOT NULL,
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

CREATE TABLE journal (id INTEGER PRIMARY KEY, node TEXT NOT NULL, batch BLOB NOT NULL);
CREATE INDEX journal_by_node ON journal (node);

CREATE TABLE series_blocks (
    id INTEGER PRIMARY KEY,
    usage_id INTEGER NOT NULL REFERENCES node_usage,
    end_time INTEGER NOT NULL,
    zstd_series BLOB NOT NULL
);
CREATE INDEX series_blocks_by_usage ON series_blocks (usage_id);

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

CREATE TABLE baselines (
    node TEXT NOT NULL,
    meter TEXT NOT NULL,
    kind TEXT NOT NULL,
    milliwatts INTEGER NOT NULL,
    PRIMARY KEY (node, meter)
);
CREATE INDEX baselines_by_kind ON baselines (kind);
)sql"};

void check_cluster(sql::Database& database, const std::string& cluster) {
    auto stored = database.query("SELECT value FROM facts WHERE name = 'cluster'");
    if (!cluster.empty() && stored.next() && stored.text(0) != cluster) {
        throw sql::Failure{fmt::format("it holds the jobs of cluster {}, not {}. Give each cluster its own hub.store.",
                                       stored.text(0), cluster)};
    }
}

}  // namespace

void prepare_schema(sql::Database& database, const std::string& cluster) {
    const auto version = static_cast<std::size_t>(database.integer("PRAGMA user_version").value_or(0));
    const bool is_new = database.integer("SELECT count(*) FROM sqlite_master") == 0;
    if (!is_new && database.integer("PRAGMA application_id") != application_id) {
        throw sql::Failure{"it is another program's database. Set hub.store to a new file."};
    }
    if (version > migrations.size()) {
        throw sql::Failure{
            fmt::format("its schema is version {} and this sjoule-hub knows up to {}. Upgrade sjoule-hub.", version,
                        migrations.size())};
    }
    if (!is_new) check_cluster(database, cluster);

    // A receipt lets an agent delete its copy, so a commit must outlast a power cut.
    database.run_script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; BEGIN IMMEDIATE");
    for (std::size_t next = version; next < migrations.size(); ++next) database.run_script(migrations.at(next));
    if (!cluster.empty()) database.run("INSERT OR IGNORE INTO facts VALUES ('cluster', ?)", cluster);
    database.run_script(
        fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; COMMIT", application_id, migrations.size()));
}

}  // namespace sjoule
