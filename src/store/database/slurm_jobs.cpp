#include <fmt/format.h>

#include "core/model/for_each.hpp"
#include "core/model/hostlist.hpp"
#include "core/model/text.hpp"
#include "store/database/anonymise.hpp"
#include "store/database/columns.hpp"
#include "store/database/person.hpp"
#include "store/database/store.hpp"

namespace sjoule {
namespace {

// The members that a column holds as they are, in the table's order. Like std::for_each, it returns the visitor.
auto visit_job_columns(Is<SlurmJob> auto& job, auto field) {
    field("raw_id", job.identity.raw_id);
    field("submit", job.submit);
    SJOULE_FIELDS(job.identity, restart_count, uid, user, account);
    field("partition_name", job.identity.partition);
    SJOULE_FIELDS(job.identity, name, hostlist, cpus);
    SJOULE_FIELDS(job, gpus, memory_bytes);
    field("start_time", job.start);
    field("end_time", job.end);
    field("limit_seconds", job.time_limit);
    SJOULE_FIELDS(job, asked_all_memory, waiting_tasks, is_batch, qos, reservation, uses_mps, options);
    field("tag", job.identity.tag);
    SJOULE_FIELDS(job.workflow, engine, rule, run_hash, folder_hash);
    return field;
}

std::vector<int> parse_counts(std::string_view list) {
    std::vector<int> counts;
    for (const auto count : split(list, ',')) counts.push_back(parse_integer<int>(count).value_or(0));
    return counts;
}

int count_on(const std::string& node, const std::vector<int>& counts, const std::string& hostlist) {
    if (counts.empty()) return 0;
    const auto hosts = expand_hostlist(hostlist).value_or(std::vector<std::string>{});
    const auto position = static_cast<std::size_t>(std::find(hosts.begin(), hosts.end(), node) - hosts.begin());
    return counts[position < counts.size() ? position : 0];
}

}  // namespace

std::set<RawJobId> StoreReader::raw_ids(const JobRequest& request) const {
    std::set<RawJobId> ids{request.components.begin(), request.components.end()};
    if (request.id.kind == JobId::Kind::plain) ids.insert(request.id.number);
    const auto [first, last] = aliases_named_by(request.id);
    auto rows = database().query(
        "SELECT raw_id FROM slurm_jobs WHERE alias_number = ?1 AND alias BETWEEN ?2 AND ?3 UNION "
        "SELECT raw_id FROM node_usage WHERE alias_number = ?1 AND alias BETWEEN ?2 AND ?3",
        request.id.number, first, last);
    while (rows.next()) ids.insert(static_cast<RawJobId>(rows.integer(0)));
    return ids;
}

std::optional<JobId> StoreReader::any_task_of(std::uint32_t number) const {
    auto rows = database().query(
        "SELECT alias FROM slurm_jobs WHERE alias_number = ?1 AND instr(alias, '_') UNION ALL "
        "SELECT alias FROM node_usage WHERE alias_number = ?1 AND instr(alias, '_') UNION ALL "
        "SELECT id FROM accounted_jobs WHERE id BETWEEN ?1 || '_0' AND ?1 || '_:' LIMIT 1",
        number);
    return rows.next() ? parse_job_id(rows.text(0)) : std::nullopt;
}

std::set<RawJobId> StoreReader::running_jobs(std::optional<std::uint32_t> number, std::uint32_t uid) const {
    if (!number) {
        return database().column<std::set<RawJobId>>(
            "SELECT raw_id FROM slurm_jobs INDEXED BY slurm_jobs_unsettled_by_uid "
            "WHERE uid = ? AND inquiries_left > 0 AND state IN ('RUNNING', 'SUSPENDED')",
            uid);
    }
    return database().column<std::set<RawJobId>>(
        "SELECT raw_id FROM slurm_jobs WHERE raw_id = ?1 AND inquiries_left > 0 AND state IN ('RUNNING', 'SUSPENDED') "
        "UNION ALL SELECT raw_id FROM slurm_jobs INDEXED BY slurm_jobs_by_alias "
        "WHERE alias_number = ?1 AND inquiries_left > 0 AND state IN ('RUNNING', 'SUSPENDED')",
        *number);
}

std::vector<RawJobId> StoreReader::jobs_that_ran(WallTime since, WallTime until) const {
    return database().column<std::vector<RawJobId>>(
        "SELECT DISTINCT raw_id FROM slurm_jobs WHERE start_time <= ?2 AND coalesce(end_time, ?1) >= ?1", since, until);
}

std::set<RawJobId> StoreReader::unended_jobs() const {
    return database().column<std::set<RawJobId>>(
        "SELECT raw_id FROM slurm_jobs WHERE inquiries_left > 0 AND start_time IS NOT NULL");
}

std::vector<RawJobId> StoreReader::unended_jobs_by_node() const {
    return database().column<std::vector<RawJobId>>(
        "SELECT raw_id FROM slurm_jobs INDEXED BY slurm_jobs_unsettled WHERE inquiries_left > 0 "
        "AND start_time IS NOT NULL GROUP BY raw_id ORDER BY max(hostlist), raw_id");
}

std::vector<SlurmJob> StoreReader::slurm_jobs(RawJobId raw_id) const {
    std::vector<SlurmJob> jobs;
    auto rows = database().query("SELECT * FROM slurm_jobs WHERE raw_id = ? ORDER BY submit", raw_id);
    while (rows.next()) {
        SlurmJob& job = jobs.emplace_back();
        visit_job_columns(job, rows.reader());
        job.identity.alias = parse_job_id(rows.view("alias"));
        job.state = JobState::parse(rows.view("state"));
        job.shards_by_node = parse_counts(rows.view("shards_by_node"));
    }
    return jobs;
}

void StoreWriter::record(const SlurmJob& job) {
    if (!stays_erased(owner_of(job))) {
        keep(job);
        return;
    }
    SlurmJob anonymous = job;
    anonymise(anonymous);
    keep(anonymous);
}

// Accounting gives no restart count or name, so what the queue said of those is kept.
void StoreWriter::keep(const SlurmJob& job) {
    const JobIdentity& who = job.identity;
    const bool has_verdict = is_final(job.state);
    database().insert(
        "INSERT INTO slurm_jobs",
        visit_job_columns(job, sql::Fields{{"alias", alias_text(who)},
                                           {"alias_number", alias_number(who)},
                                           {"state", text_of(job.state).value_or("")},
                                           {"is_final", has_verdict},
                                           {"inquiries_left", has_verdict ? 0 : most_inquiries},
                                           {"shards_by_node", fmt::format("{}", fmt::join(job.shards_by_node, ","))}}),
        "ON CONFLICT (raw_id, submit) DO UPDATE SET "
        "restart_count = coalesce(excluded.restart_count, restart_count), alias = excluded.alias, "
        "alias_number = excluded.alias_number, uid = excluded.uid, user = excluded.user, "
        "account = excluded.account, partition_name = excluded.partition_name, "
        "name = coalesce(nullif(excluded.name, ''), name), hostlist = excluded.hostlist, cpus = excluded.cpus, "
        "gpus = coalesce(excluded.gpus, gpus), memory_bytes = excluded.memory_bytes, "
        "start_time = coalesce(excluded.start_time, start_time), end_time = excluded.end_time, "
        "limit_seconds = excluded.limit_seconds, state = excluded.state, "
        "shards_by_node = coalesce(nullif(excluded.shards_by_node, ''), shards_by_node), "
        "asked_all_memory = max(asked_all_memory, excluded.asked_all_memory), "
        "waiting_tasks = excluded.waiting_tasks, is_batch = coalesce(excluded.is_batch, is_batch), "
        "qos = coalesce(nullif(excluded.qos, ''), qos), "
        "reservation = coalesce(nullif(excluded.reservation, ''), reservation), "
        "uses_mps = max(uses_mps, excluded.uses_mps), options = coalesce(nullif(excluded.options, ''), options), "
        "tag = coalesce(nullif(excluded.tag, ''), tag), engine = coalesce(excluded.engine, engine), "
        "rule = coalesce(nullif(excluded.rule, ''), rule), run_hash = coalesce(excluded.run_hash, run_hash), "
        "folder_hash = coalesce(excluded.folder_hash, folder_hash), is_final = excluded.is_final, "
        "inquiries_left = CASE WHEN state = excluded.state THEN inquiries_left ELSE excluded.inquiries_left END "
        "WHERE excluded.is_final OR NOT is_final");
    note_change_of(who, std::min(job.submit, job.start.value_or(job.submit)), job.start && !has_verdict);
}

std::optional<JobNews> StoreWriter::news_of(const NodeUsage& usage) const {
    auto latest = database().query(
        "SELECT is_final, end_time, shards_by_node, hostlist FROM slurm_jobs WHERE raw_id = ?1 AND start_time IS NOT "
        "NULL AND uid IS ?2 "
        "AND restart_count = coalesce(?3, restart_count) ORDER BY submit DESC LIMIT 1",
        usage.identity.raw_id, usage.identity.uid, usage.identity.restart_count);
    if (!latest.next()) return std::nullopt;
    const bool ended = latest.integer(0) != 0;
    const auto end = latest.maybe<WallTime>(1);
    // An id can come round again, and the job that had it before says nothing of this one.
    if (!end || *end + 1s < usage.first_seen) return std::nullopt;
    return JobNews{usage.identity.raw_id, usage.first_seen, ended, ended ? std::nullopt : end,
                   count_on(usage.node, parse_counts(latest.text(2)), latest.text(3))};
}

std::vector<RawJobId> StoreWriter::jobs_to_ask_about(const std::function<bool(const AttemptKey&)>& in_queue) {
    constexpr std::size_t most_at_once = 1000;
    database().run(
        "UPDATE node_usage SET inquiries_left = 0 WHERE inquiries_left > 0 AND EXISTS (SELECT 1 FROM slurm_jobs AS s "
        "WHERE s.raw_id = node_usage.raw_id AND coalesce(s.restart_count = node_usage.restart_count, 1) "
        "AND node_usage.first_seen BETWEEN s.start_time - 600000 AND coalesce(s.end_time, node_usage.first_seen) + "
        "600000)");
    std::set<RawJobId> ids;
    auto rows = database().query(
        "SELECT raw_id, submit FROM slurm_jobs WHERE inquiries_left > 0 UNION ALL "
        "SELECT raw_id, NULL FROM node_usage WHERE inquiries_left > 0");
    while (ids.size() < most_at_once && rows.next()) {
        const auto raw_id = static_cast<RawJobId>(rows.integer(0));
        const auto submit = rows.maybe<WallTime>(1);
        if (!submit || !in_queue({raw_id, *submit})) ids.insert(raw_id);
    }
    return {ids.begin(), ids.end()};
}

void StoreWriter::count_inquiry(RawJobId raw_id) {
    database().run("UPDATE slurm_jobs SET inquiries_left = inquiries_left - 1 WHERE raw_id = ? AND inquiries_left > 0",
                   raw_id);
    database().run("UPDATE node_usage SET inquiries_left = inquiries_left - 1 WHERE raw_id = ? AND inquiries_left > 0",
                   raw_id);
}

}  // namespace sjoule
