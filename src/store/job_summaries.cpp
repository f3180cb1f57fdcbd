#include "store/columns.hpp"
#include "store/store.hpp"

namespace sjoule {
namespace {

// Why a job is in `unsummarised`. The statements below have these numbers.
enum class Need : std::uint8_t { changed = 0, running = 1, outdated = 2 };

constexpr WallTime beginning = WallTime::min();
constexpr WallTime forever = WallTime::max();

// In the order of the table's columns, after the first seven.
void visit_columns(auto& job, auto&& column) {
    column(job.uid);
    column(job.user);
    column(job.name);
    column(job.account);
    column(job.partition);
    column(job.state);
    column(job.task_list);
    column(job.tasks);
    column(job.ran);
    column(job.submit);
    column(job.start);
    column(job.end);
    column(job.elapsed_seconds);
    column(job.limit_seconds);
    column(job.nodes);
    column(job.cpus);
    column(job.gpus);
    column(job.numbered_steps);
    column(job.cpu_efficiency);
    column(job.allocated_bytes);
    column(job.peak_bytes);
    column(job.node_peak_bytes);
    column(job.memory_efficiency);
    column(job.joules);
    for (auto& joules : job.joules_by_quality) column(joules);
    column(job.scope);
    column(job.maybe_shared);
    column(job.partly_read);
    column(job.wasted_joules);
    column(job.waste_cause);
    column(job.metered_gpus);
    column(job.gpus_under_threshold);
    column(job.gpu_mean_watts);
    column(job.gpu_utilization);
    column(job.intensity);
    column(job.intensity_at_submit);
    column(job.by_forecast);
    for (auto& amount : job.burdens) column(amount);
}

constexpr int leading_columns = 7;

template <class T>
void read_column(const sql::Rows& row, int column, T& into) {
    if constexpr (std::is_same_v<T, std::string_view>) {
        into = row.view(column);
    } else if constexpr (std::is_same_v<T, double>) {
        into = row.real(column);
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
        into = static_cast<T>(row.integer(column));
    } else {
        into = row.maybe<typename T::value_type>(column);
    }
}

sql::Rows select(sql::Database& database, const SummaryScan& wanted) {
    const WallTime since = wanted.since.value_or(beginning);
    const WallTime until = wanted.until.value_or(forever);
    if (wanted.number) return database.query("SELECT * FROM job_summaries WHERE id_number = ?", *wanted.number);
    if (wanted.uid || wanted.user) {
        return database.query(
            "SELECT * FROM job_summaries WHERE (uid = ?1 OR user = ?2) AND +last_time >= ?3 AND first_time <= ?4",
            wanted.uid, wanted.user, since, until);
    }
    if (!wanted.since) return database.query("SELECT * FROM job_summaries WHERE first_time <= ?", until);
    return database.query("SELECT * FROM job_summaries WHERE last_time >= ? AND first_time <= ?", since, until);
}

}  // namespace

std::set<JobKey> StoreReader::unsummarised_jobs() const {
    std::set<JobKey> keys;
    auto rows = database().query("SELECT job_key FROM unsummarised WHERE need < 2");
    while (rows.next()) keys.insert(rows.integer(0));
    return keys;
}

void StoreReader::scan_summaries(const SummaryScan& wanted, const VisitSummary& visit) const {
    const std::set<JobKey> superseded = unsummarised_jobs();
    for (sql::Rows rows = select(database(), wanted); rows.next();) {
        JobSummary job;
        job.handle = {rows.integer(0), rows.integer(1)};
        if (superseded.contains(job.handle.key)) continue;
        job.id = {static_cast<std::uint32_t>(rows.integer(4)), static_cast<JobId::Kind>(rows.integer(5)),
                  static_cast<std::uint32_t>(rows.integer(6))};
        int column = leading_columns;
        visit_columns(job, [&](auto& field) { read_column(rows, column++, field); });
        visit(job);
    }
}

void StoreWriter::mark_changed(JobKey key, bool running) {
    database().run("INSERT OR REPLACE INTO unsummarised VALUES (?, ?)", key,
                   static_cast<std::int64_t>(running ? Need::running : Need::changed));
}

void StoreWriter::outdate_summaries() {
    database().run("INSERT OR IGNORE INTO unsummarised SELECT job_key, 2 FROM job_summaries");
}

std::vector<JobKey> StoreWriter::jobs_to_summarise(int most) const {
    std::vector<JobKey> keys;
    auto rows = database().query("SELECT job_key FROM unsummarised WHERE need IN (0, 2) ORDER BY need LIMIT ?", most);
    while (rows.next()) keys.push_back(rows.integer(0));
    return keys;
}

void StoreWriter::forget_summaries(JobKey key, bool running) {
    database().run("DELETE FROM job_summaries WHERE job_key = ?", key);
    database().run("DELETE FROM unsummarised WHERE job_key = ?", key);
    if (running) mark_changed(key, true);
}

void StoreWriter::keep(const JobSummary& job) {
    std::optional<WallTime> first = job.submit;
    for (const auto& time : {job.start, job.end}) lower_to(first, time);
    sql::Rows insert = database().query(
        "INSERT INTO job_summaries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
        "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        job.handle.key, job.handle.attempt, first.value_or(beginning), job.end.value_or(forever), job.id.number,
        static_cast<std::int64_t>(job.id.kind), job.id.index);
    int index = leading_columns;
    visit_columns(job, [&]<class Field>(const Field& field) {
        if constexpr (std::is_enum_v<Field>) {
            insert.bind(++index, static_cast<std::int64_t>(field));
        } else {
            insert.bind(++index, field);
        }
    });
    insert.next();
}

}  // namespace sjoule
