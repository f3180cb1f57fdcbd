#include "link/protocol/messages.hpp"
#include "store/database/anonymise.hpp"
#include "store/database/columns.hpp"
#include "store/database/person.hpp"
#include "store/database/records.hpp"
#include "store/database/store.hpp"

namespace sjoule {
namespace {

// About an hour's worth. The spread keeps nodes that started together from packing together.
std::int64_t batches_in_a_block(const std::string& node) {
    return 45 + static_cast<std::int64_t>(std::hash<std::string>{}(node) % 30);
}

std::vector<PhaseMark> stored_marks(sql::Database& database, const NodeUsage& part) {
    auto row =
        database.query("SELECT record, checksum FROM node_usage WHERE raw_id = ? AND node = ? AND first_seen = ?",
                       part.identity.raw_id, part.node, part.first_seen);
    auto stored = row.next() ? usage_in({row, 0}, part.identity.raw_id, part.node, part.first_seen) : std::nullopt;
    return stored ? std::move(stored->marks) : std::vector<PhaseMark>{};
}

}  // namespace

std::optional<std::int64_t> StoreReader::usage_id(const NodeUsage& usage) const {
    return database().integer("SELECT id FROM node_usage WHERE raw_id = ? AND node = ? AND first_seen = ?",
                              usage.identity.raw_id, usage.node, usage.first_seen);
}

std::vector<std::pair<std::string, WallTime>> StoreReader::part_names(RawJobId raw_id) const {
    std::vector<std::pair<std::string, WallTime>> names;
    for (auto rows = database().query("SELECT node, first_seen FROM node_usage WHERE raw_id = ?", raw_id); rows.next();)
        names.emplace_back(rows.text(0), rows.time(1));
    return names;
}

std::vector<NodeUsage> StoreReader::usages(RawJobId raw_id, bool with_steps, std::string_view node) const {
    std::vector<NodeUsage> found;
    auto rows =
        node.empty()
            ? database().query("SELECT id, node, first_seen, record, checksum FROM node_usage WHERE raw_id = ?", raw_id)
            : database().query(
                  "SELECT id, node, first_seen, record, checksum FROM node_usage WHERE raw_id = ? AND node = ?", raw_id,
                  node);
    while (rows.next()) {
        const auto leave_out = [&](RecordKind kind, std::string item) {
            note_damage({raw_id, kind, rows.integer(0), std::move(item), rows.text(1), rows.time(2)});
        };
        auto usage = usage_in({rows, 3}, raw_id, rows.view(1), rows.time(2));
        if (!usage) {
            leave_out(RecordKind::usage, "");
            continue;
        }
        found.push_back(std::move(*usage));
        // Moving all parts each time that the list grows would take longer than counting them.
        if (found.size() == 16 && node.empty()) {
            const auto count = database().integer("SELECT count(*) FROM node_usage WHERE raw_id = ?", raw_id);
            found.reserve(static_cast<std::size_t>(count.value_or(0)));
        }
        if (!with_steps) continue;
        if (found.size() > 1) found.back().steps.reserve(found[found.size() - 2].steps.size());
        auto steps =
            database().query("SELECT step, record, checksum FROM step_usage WHERE usage_id = ?", rows.integer(0));
        while (steps.next()) {
            if (auto step = step_in({steps, 1}, steps.view(0))) {
                found.back().steps.push_back(std::move(*step));
            } else {
                leave_out(RecordKind::step, steps.text(0));
            }
        }
    }
    return found;
}

bool StoreReader::was_measured(JobKey key, WallTime start) const {
    return database()
        .query("SELECT 1 FROM node_usage WHERE raw_id = ? AND first_seen BETWEEN ? AND ?", key, start - 1min,
               start + 1min)
        .next();
}

std::map<WallTime, Microjoules> StoreReader::quarters(const NodeUsage& usage) const {
    std::map<WallTime, Microjoules> found;
    auto rows =
        database().query("SELECT start_time, microjoules FROM job_quarters WHERE usage_id = ?", usage_id(usage));
    while (rows.next()) found[rows.time(0)] = {rows.integer(1)};
    return found;
}

void StoreWriter::add_update(const UsageUpdate& update) {
    NodeUsage totals = update.usage;
    totals.steps.clear();
    const JobIdentity& job = totals.identity;
    if (totals.marks_sent_earlier && totals.marks.empty()) totals.marks = stored_marks(database(), totals);
    const std::string record = encode(totals);
    database().insert(
        "INSERT INTO node_usage",
        {{"raw_id", job.raw_id},
         {"node", totals.node},
         {"first_seen", totals.first_seen},
         {"restart_count", job.restart_count},
         {"alias", alias_text(job)},
         {"alias_number", alias_number(job)},
         {"ended", totals.ended},
         {"inquiries_left", totals.ended ? most_inquiries : 0},
         {"record", sql::Blob{record}},
         {"checksum", checksum_of(record)}},
        "ON CONFLICT (raw_id, node, first_seen) DO UPDATE SET restart_count = excluded.restart_count, "
        "alias = excluded.alias, alias_number = excluded.alias_number, ended = excluded.ended, "
        "inquiries_left = excluded.inquiries_left, record = excluded.record, checksum = excluded.checksum");
    note_replaced({job.raw_id, RecordKind::usage, 0, "", totals.node, totals.first_seen});
    note_change_of(job, totals.first_seen, !totals.ended);
    const auto id = usage_id(totals);
    for (const StepUsage& step : update.usage.steps) {
        const std::string bytes = encode(step);
        database().run("INSERT OR REPLACE INTO step_usage VALUES (?, ?, ?, ?)", id, step.id, sql::Blob{bytes},
                       checksum_of(bytes));
        note_replaced({job.raw_id, RecordKind::step, 0, step.id, totals.node, totals.first_seen});
    }
    for (const auto& [start, energy] : update.quarters) {
        database().run(
            "INSERT INTO job_quarters VALUES (?, ?, ?) ON CONFLICT (usage_id, start_time) "
            "DO UPDATE SET microjoules = microjoules + excluded.microjoules",
            id, start, energy.value);
    }
}

// An agent sends its batches in order, so the last number seen tells a repeat.
bool StoreWriter::add_batch(const Batch& batch, std::string_view encoded) {
    const auto last = database().integer("SELECT last_sequence FROM agent_epochs WHERE node = ? AND epoch = ?",
                                         batch.node, batch.epoch);
    if (last && batch.sequence <= *last) return false;
    const auto heard = batch.ledger.empty() ? std::nullopt : std::optional{batch.ledger.back().to};
    database().run(
        "INSERT INTO agent_epochs VALUES (?1, ?2, ?3, ?4, ?4) ON CONFLICT (node, epoch) DO UPDATE SET "
        "last_sequence = ?3, first_heard = coalesce(first_heard, ?4), last_heard = coalesce(?4, last_heard)",
        batch.node, batch.epoch, batch.sequence, heard);

    for (const LedgerSpan& span : batch.ledger) add_to_ledger(batch.node, span);
    for (const Baseline& baseline : batch.baselines) keep(batch.node, baseline);
    std::optional<Batch> anonymous;
    for (std::size_t i = 0; i < batch.jobs.size(); ++i) {
        if (!stays_erased(owner_of(batch.jobs[i].usage))) continue;
        if (!anonymous) anonymous = batch;
        anonymise(anonymous->jobs[i].usage);
    }
    if (anonymous) {
        add_to_journal(*anonymous, encode(*anonymous));
    } else if (!batch.jobs.empty()) {
        add_to_journal(batch, encoded);
    }
    return true;
}

void StoreWriter::add_to_journal(const Batch& batch, std::string_view encoded) {
    for (const UsageUpdate& update : batch.jobs) add_update(update);
    database().run("INSERT INTO journal VALUES (NULL, ?, ?, ?, ?)", batch.node, sql::Blob{encoded},
                   batch.jobs.front().usage.until, checksum_of(encoded));
    if (database().integer("SELECT count(*) FROM journal WHERE node = ?", batch.node) >=
        batches_in_a_block(batch.node)) {
        pack_journal(batch.node);
    }
}

}  // namespace sjoule
