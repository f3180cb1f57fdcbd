#include "store/database/damage.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"
#include "core/system/clock.hpp"
#include "core/system/log.hpp"
#include "store/database/records.hpp"
#include "store/database/series_codec.hpp"
#include "store/database/store.hpp"
#include "store/database/summary_codec.hpp"

namespace sjoule {
namespace {

struct RecordTable {
    // Of the rows between two numbers, in order: job, row, item, node, time, bytes, checksum, and a block's format.
    const char* select;
    // Null if a damaged row stays in its place, because others refer to it or a later batch replaces it.
    const char* remove;
};

constexpr std::array<RecordTable, record_kinds.size()> record_tables{{
    {"SELECT raw_id, id, '', node, first_seen, record, checksum FROM node_usage WHERE id BETWEEN ? AND ? ORDER BY id",
     nullptr},
    {"SELECT u.raw_id, s.usage_id, s.step, u.node, u.first_seen, s.record, s.checksum FROM step_usage AS s LEFT JOIN "
     "node_usage AS u ON u.id = s.usage_id WHERE s.usage_id BETWEEN ? AND ? ORDER BY s.usage_id",
     nullptr},
    {"SELECT u.raw_id, b.id, '', u.node, u.first_seen, b.series, b.checksum, b.format FROM series_blocks AS b LEFT "
     "JOIN node_usage AS u ON u.id = b.usage_id WHERE b.id BETWEEN ? AND ? ORDER BY b.id",
     nullptr},
    {"SELECT 0, id, '', node, until, batch, checksum FROM journal WHERE id BETWEEN ? AND ? ORDER BY id",
     "DELETE FROM journal WHERE id = ?"},
    {"SELECT job_key, row_id, id, '', submit_seconds * 1000, record, checksum FROM accounted_jobs "
     "WHERE row_id BETWEEN ? AND ? ORDER BY row_id",
     "DELETE FROM accounted_jobs WHERE row_id = ?"},
    {"SELECT job_key, job_key, attempt, '', NULL, record, checksum FROM job_summaries WHERE job_key BETWEEN ? AND ? "
     "ORDER BY job_key",
     "DELETE FROM job_summaries WHERE job_key = ?"},
    {"SELECT raw_id, id, '', '', NULL, action, NULL FROM policy_log WHERE id BETWEEN ? AND ? ORDER BY id", nullptr},
    // A quarter hour in which the uses and the parts differ by over a joule. The finer spans are checked against their
    // quarter hour whenever they are read.
    {"SELECT 0, start_time, '', node, start_time, CASE WHEN jobs + idle + system - coalesce(cpu, 0) - coalesce(dram, "
     "0) "
     "- coalesce(gpu, 0) - coalesce(rest, 0) NOT BETWEEN -1000000 AND 1000000 AND coalesce(cpu, dram, gpu, rest) IS "
     "NOT NULL "
     "THEN printf('%s,%s,%s,%s,%s,%s,%s,%s,%s,%s,%s,%s,%s', from_time, to_time, jobs, idle, system, estimated, "
     "covered_microseconds, held, cpu, dram, gpu, rest, whole_microseconds) END, NULL FROM node_ledger WHERE grain = 0 "
     "AND start_time BETWEEN ? AND ? ORDER BY start_time",
     "DELETE FROM node_ledger WHERE grain = 0 AND start_time = ?1 AND node IN "
     "(SELECT node FROM damaged_records WHERE job_key = 0 AND kind = 7 AND row_id = ?1)"},
}};

const RecordTable& table_of(RecordKind kind) { return record_tables.at(index_of(kind)); }

Damage damage_at(RecordKind kind, const sql::Rows& row) {
    return {row.integer(0), kind, row.integer(1), row.text(2), row.text(3), row.maybe<WallTime>(4)};
}

Damages listed_damage(sql::Rows rows) {
    Damages all;
    while (rows.next()) {
        const auto kind = static_cast<std::size_t>(rows.integer(7));
        Damage damage = damage_at(kind < record_kinds.size() ? record_kinds.at(kind) : RecordKind::usage, rows);
        damage.set_aside = rows.time(5);
        damage.is_replaced = rows.integer(6) != 0;
        all.insert(std::move(damage));
    }
    return all;
}

// One for each job that the record is a part of.
Damages jobs_hit_by(sql::Database& database, const Damage& damage) {
    if (damage.kind != RecordKind::journal) return {damage};
    Damages all;
    auto rows =
        database.query("SELECT raw_id, first_seen, record, checksum FROM node_usage WHERE node = ?", damage.node);
    while (rows.next()) {
        const auto usage = usage_in({rows, 2}, rows.integer(0), damage.node, rows.time(1));
        if (usage && may_be_in_batch(*usage, damage.time.value_or(WallTime{})))
            all.insert({rows.integer(0), damage.kind, damage.row, "", damage.node, usage->first_seen});
    }
    return all.empty() ? Damages{damage} : all;
}

std::string damaged_thing(const Damage& damage) {
    switch (damage.kind) {
        case RecordKind::usage:
            return "totals from " + damage.node;
        case RecordKind::step:
            return fmt::format("step {} on {}", damage.item, damage.node);
        case RecordKind::series:
        case RecordKind::journal:
            return "readings from " + damage.node;
        case RecordKind::accounted:
            return "accounting record";
        case RecordKind::summary:
            return "summary";
        case RecordKind::ledger:
            return fmt::format("the books of {} at {}", damage.node,
                               format_timestamp(damage.time.value_or(WallTime{})));
        case RecordKind::policy_log:
            break;
    }
    return fmt::format("row {} of the policy's log", damage.row);
}

// It may have been a pause or an exemption.
void pause_for_damage(StoreWriter& store) {
    PolicyRecord record{wall_now(), PolicyAction::pause};
    record.by = "sjoule-hub";
    record.evidence = "A row of the policy's log is damaged, and it may have been an exemption.";
    record.outcome = "Give any exemptions again, and run: sjoule policy resume";
    store.add(record);
}

}  // namespace

std::string list_damage(const Damages& all) {
    constexpr std::size_t most_listed = 10;
    std::vector<std::string> names;
    for (const Damage& damage : all) {
        if (names.size() == most_listed) return fmt::format("{} and more", fmt::join(names, ", "));
        const std::string job = damage.kind == RecordKind::accounted ? damage.item : std::to_string(damage.job);
        add_once(names,
                 damage.job == 0 ? damaged_thing(damage) : fmt::format("job {} ({})", job, damaged_thing(damage)));
    }
    return fmt::format("{}", fmt::join(names, ", "));
}

bool StoreReader::is_whole(RecordKind kind, const sql::Rows& row) const {
    const StoredRecord record{row, 5};
    switch (kind) {
        case RecordKind::usage:
            return usage_in(record, row.integer(0), row.view(3), row.time(4)).has_value();
        case RecordKind::step:
            return step_in(record, row.view(2)).has_value();
        case RecordKind::series:
            // Decoding a year's series would take far longer than all other checks.
            if (record.checksum && is_block_format(row.integer(7))) return !record.fails_checksum();
            return series_in(record, row.integer(7)).has_value();
        case RecordKind::journal: {
            const auto batch = batch_in(record, row.view(3));
            return batch && std::ranges::all_of(batch->jobs, [&](const UsageUpdate& update) {
                       return usage_id(update.usage).has_value();
                   });
        }
        case RecordKind::accounted: {
            AccountedHistory history;
            return record.checksum ? !record.fails_checksum() : add_accounted_in(record, row.view(2), history);
        }
        case RecordKind::summary: {
            JobSummary summary;
            return !record.fails_checksum() && decode_summary(record.bytes, summary);
        }
        case RecordKind::ledger:
            return record.bytes.empty();
        case RecordKind::policy_log:
            break;
    }
    return named<PolicyAction>(policy_action_names, record.bytes).has_value();
}

bool StoreReader::is_set_aside(const Damage& damage) const {
    return table_of(damage.kind).remove == nullptr &&
           database()
               .query(
                   "SELECT 1 FROM damaged_records WHERE job_key = ? AND kind = ? AND row_id = ? AND item = ? "
                   "AND NOT is_replaced",
                   damage.job, damage.kind, damage.row, damage.item)
               .next();
}

void StoreReader::note_damage(const Damage& damage) const {
    if (!is_set_aside(damage)) new_damage_.insert(damage);
}

std::optional<std::int64_t> StoreReader::check_records(RecordKind kind, std::int64_t from, int most) const {
    auto rows = database().query(table_of(kind).select, from, std::numeric_limits<std::int64_t>::max());
    for (std::int64_t last = from; rows.next(); --most) {
        if (std::exchange(last, rows.integer(1)) != rows.integer(1) && most <= 0) return last;
        if (is_whole(kind, rows)) continue;
        for (const Damage& damage : jobs_hit_by(database(), damage_at(kind, rows))) note_damage(damage);
    }
    return std::nullopt;
}

Damages StoreReader::damage_of(JobKey key) const {
    Damages all = listed_damage(
        database().query("SELECT job_key, row_id, item, node, time, set_aside, is_replaced, kind FROM damaged_records "
                         "WHERE job_key = ? AND NOT is_replaced",
                         key));
    all.insert(new_damage_.lower_bound({key}), new_damage_.lower_bound({key + 1}));
    return all;
}

Damages StoreReader::damage_set_aside() const {
    return listed_damage(database().query(
        "SELECT job_key, row_id, item, node, time, set_aside, is_replaced, kind FROM damaged_records"));
}

void StoreWriter::set_aside(const Damages& suspects) {
    if (suspects.empty()) return;
    // This connection's cache may hold a page as it was before the disk changed it.
    database().run_script("PRAGMA shrink_memory");
    std::set<std::pair<RecordKind, std::int64_t>> places;
    for (const Damage& suspect : suspects) places.emplace(suspect.kind, suspect.row);
    for (const auto& [kind, row] : places) {
        // A batch may have replaced it since a reader saw it.
        std::map<Damage, std::string> damaged;
        for (auto rows = database().query(table_of(kind).select, row, row); rows.next();) {
            if (is_whole(kind, rows)) continue;
            for (const Damage& damage : jobs_hit_by(database(), damage_at(kind, rows))) {
                if (!is_set_aside(damage)) damaged[damage] = rows.text(5);
            }
        }
        for (const auto& [damage, bytes] : damaged) keep_damaged(damage, bytes);
        if (!damaged.empty() && table_of(kind).remove != nullptr) database().run(table_of(kind).remove, row);
    }
}

void StoreWriter::keep_damaged(const Damage& damage, std::string_view bytes) {
    const bool is_derived = damage.kind == RecordKind::summary;
    database().insert("INSERT INTO damaged_records", {{"job_key", damage.job},
                                                      {"kind", damage.kind},
                                                      {"row_id", damage.row},
                                                      {"item", damage.item},
                                                      {"node", damage.node},
                                                      {"time", damage.time},
                                                      {"set_aside", wall_now()},
                                                      {"is_replaced", is_derived},
                                                      {"record", sql::Blob{bytes}}});
    if (damage.job != 0) mark_changed(damage.job, false);
    if (is_derived) forget_job_totals_of(damage.job);
    if (damage.kind == RecordKind::ledger) forget_ledger_totals_at(WallTime{damage.row * 1ms});
    if (damage.kind == RecordKind::policy_log) pause_for_damage(*this);
    log_line(
        fmt::format("a record in the store is damaged, and was set aside: {}. {}Check the store's disk, and run: "
                    "sjoule doctor",
                    list_damage({damage}), is_derived ? "It is made again. " : ""));
}

void StoreWriter::note_replaced(const Damage& damage) {
    database().run(
        "UPDATE damaged_records SET is_replaced = 1 WHERE job_key = ? AND kind = ? AND item = ? AND node = ? "
        "AND time IS ?",
        damage.job, damage.kind, damage.item, damage.node, damage.time);
}

}  // namespace sjoule
