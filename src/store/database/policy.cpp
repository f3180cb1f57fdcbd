#include "core/model/text.hpp"
#include "store/database/columns.hpp"
#include "store/database/store.hpp"

namespace sjoule {
namespace {

PolicyRecord read_record(const sql::Rows& row, PolicyAction action) {
    const auto text = [&](int column) { return row.view(column).empty() ? Text{} : Text{row.text(column)}; };
    return {.time = row.time(1),
            .action = action,
            .job = text(3),
            .raw_id = row.maybe<std::int64_t>(4),
            .submit = row.maybe<WallTime>(5),
            .uid = row.maybe<std::int64_t>(6),
            .user = text(7),
            .account = text(8),
            .rule = text(9),
            .mode = named<PolicyMode>(policy_mode_names, row.view(10)),
            .measured = row.maybe<double>(11),
            .threshold = row.maybe<double>(12),
            .unit = text(13),
            .evidence = text(14),
            .outcome = text(15),
            .until = row.maybe<WallTime>(16),
            .by = text(17)};
}

template <class Enum>
std::int64_t number_of(Enum value) {
    return static_cast<std::int64_t>(value);
}

}  // namespace

std::optional<PolicyRecord> StoreReader::policy_record_in(const sql::Rows& row) const {
    if (const auto action = named<PolicyAction>(policy_action_names, row.view(2))) return read_record(row, *action);
    note_damage({row.integer(4), RecordKind::policy_log, row.integer(0)});
    return std::nullopt;
}

std::vector<PolicyRecord> StoreReader::policy_records(AttemptKey attempt) const {
    std::vector<PolicyRecord> records;
    auto rows = database().query("SELECT * FROM policy_log WHERE raw_id = ? AND submit = ? ORDER BY id", attempt.first,
                                 attempt.second);
    while (rows.next()) {
        if (auto record = policy_record_in(rows)) records.push_back(std::move(*record));
    }
    return records;
}

// The index has found these rows by their action, so an exemption counts even if its row's own copy is damaged.
std::vector<PolicyRecord> StoreReader::policy_records(PolicyAction action) const {
    std::vector<PolicyRecord> records;
    auto rows = database().query("SELECT * FROM policy_log WHERE action = ? ORDER BY id",
                                 policy_action_names.at(index_of(action)));
    while (rows.next()) records.push_back(read_record(rows, action));
    return records;
}

void StoreReader::scan_policy_log(std::int64_t before,
                                  const std::function<bool(std::int64_t, PolicyRecord)>& visit) const {
    for (auto rows = database().query("SELECT * FROM policy_log WHERE id < ? ORDER BY id DESC", before); rows.next();) {
        auto record = policy_record_in(rows);
        if (record && !visit(rows.integer(0), std::move(*record))) return;
    }
}

std::optional<std::pair<std::int64_t, PolicyRecord>> StoreReader::policy_pause() const {
    auto last =
        database().query("SELECT * FROM policy_log WHERE action IN ('pause', 'resume') ORDER BY id DESC LIMIT 1");
    if (!last.next() || last.view(2) == "resume") return std::nullopt;
    return std::pair{last.integer(0), read_record(last, PolicyAction::pause)};
}

std::multimap<StoreReader::AttemptKey, Case> StoreReader::policy_cases() const {
    std::multimap<AttemptKey, Case> cases;
    for (auto rows = database().query("SELECT * FROM policy_cases"); rows.next();) {
        // Without its case a job is warned anew, and has a whole grace.
        if (static_cast<std::size_t>(rows.integer(4)) >= phase_names.size() ||
            static_cast<std::size_t>(rows.integer(5)) >= policy_mode_names.size())
            continue;
        cases.emplace(AttemptKey{static_cast<RawJobId>(rows.integer(0)), rows.time(1)},
                      Case{rows.text(2), rows.text(3), static_cast<Phase>(rows.integer(4)),
                           static_cast<PolicyMode>(rows.integer(5)), rows.time(6), rows.time(7), rows.time(8),
                           Duration{rows.integer(9)}});
    }
    return cases;
}

Desk StoreReader::policy_desk() const {
    Desk desk{{}, policy_pause().has_value()};
    for (auto rows = database().query("SELECT uid, kind, time FROM policy_contacts"); rows.next();) {
        desk.latest[{static_cast<std::uint32_t>(rows.integer(0)), static_cast<Contact>(rows.integer(1))}] =
            rows.time(2);
    }
    return desk;
}

void StoreWriter::add(const PolicyRecord& record) {
    const Text mode = record.mode ? Text{policy_mode_names.at(index_of(*record.mode))} : std::nullopt;
    database().run("INSERT INTO policy_log VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                   record.time, policy_action_names.at(index_of(record.action)), record.job, record.raw_id,
                   record.submit, record.uid, record.user, record.account, record.rule, mode, record.measured,
                   record.threshold, record.unit, record.evidence, record.outcome, record.until, record.by);
}

void StoreWriter::keep(AttemptKey attempt, const Case& kept) {
    if (kept.phase == Phase::clear) {
        database().run("DELETE FROM policy_cases WHERE raw_id = ? AND submit = ? AND rule = ?", attempt.first,
                       attempt.second, kept.rule);
        return;
    }
    database().run("INSERT OR REPLACE INTO policy_cases VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", attempt.first,
                   attempt.second, kept.rule, kept.terms, number_of(kept.phase), number_of(kept.mode), kept.told_at,
                   kept.counted_from, kept.judged_until, kept.counted.count());
}

void StoreWriter::keep_contact(std::uint32_t uid, Contact kind, WallTime time) {
    database().run("INSERT OR REPLACE INTO policy_contacts VALUES (?, ?, ?)", uid, number_of(kind), time);
}

void StoreWriter::forget_contacts(Contact kind) {
    database().run("DELETE FROM policy_contacts WHERE kind = ?", number_of(kind));
}

}  // namespace sjoule
