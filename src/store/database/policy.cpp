#include "core/model/for_each.hpp"
#include "core/model/text.hpp"
#include "store/database/anonymise.hpp"
#include "store/database/person.hpp"
#include "store/database/sqlite.hpp"
#include "store/database/store.hpp"

namespace sjoule {
namespace {

// The members that a column holds as they are, in the table's order. Like std::for_each, each returns the visitor.
auto visit_policy_columns(Is<PolicyRecord> auto& record, auto field) {
    SJOULE_FIELDS(record, time, job, raw_id, submit, uid, user, account, rule);
    SJOULE_FIELDS(record, measured, threshold, unit, evidence, outcome, until);
    field("by_admin", record.by);
    return field;
}

auto visit_policy_columns(Is<AlertState> auto& state, auto field) {
    SJOULE_FIELDS(state, rule, terms, phase, mode, told_at, counted_from, judged_until);
    return field;
}

PolicyRecord read_record(const sql::Rows& row, PolicyAction action) {
    PolicyRecord record{{}, action};
    visit_policy_columns(record, row.reader());
    record.mode = named<PolicyMode>(policy_mode_names, row.view("mode"));
    return record;
}

}  // namespace

std::optional<PolicyRecord> StoreReader::policy_record_in(const sql::Rows& row) const {
    if (const auto action = named<PolicyAction>(policy_action_names, row.view("action")))
        return read_record(row, *action);
    note_damage({row.integer("raw_id"), RecordKind::policy_log, row.integer("id")});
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

std::map<std::int64_t, PolicyRecord> StoreReader::policy_rows_of(JobKey key) const {
    std::map<std::int64_t, PolicyRecord> records;
    for (auto rows = database().query("SELECT * FROM policy_log WHERE raw_id = ?", key); rows.next();) {
        const auto action = named<PolicyAction>(policy_action_names, rows.view("action"));
        records[rows.integer("id")] = read_record(rows, action.value_or(PolicyAction::failed));
    }
    return records;
}

void StoreReader::scan_policy_log(std::int64_t before,
                                  const std::function<bool(std::int64_t, PolicyRecord)>& visit) const {
    for (auto rows = database().query("SELECT * FROM policy_log WHERE id < ? ORDER BY id DESC", before); rows.next();) {
        auto record = policy_record_in(rows);
        if (record && !visit(rows.integer("id"), std::move(*record))) return;
    }
}

std::optional<std::pair<std::int64_t, PolicyRecord>> StoreReader::policy_pause() const {
    auto last =
        database().query("SELECT * FROM policy_log WHERE action IN ('pause', 'resume') ORDER BY id DESC LIMIT 1");
    if (!last.next() || last.view("action") == "resume") return std::nullopt;
    return std::pair{last.integer("id"), read_record(last, PolicyAction::pause)};
}

std::multimap<StoreReader::AttemptKey, AlertState> StoreReader::policy_cases() const {
    std::multimap<AttemptKey, AlertState> cases;
    for (auto rows = database().query("SELECT * FROM policy_cases"); rows.next();) {
        // Without its case a job is warned anew, and has a whole grace.
        if (static_cast<std::size_t>(rows.integer("phase")) >= phase_names.size() ||
            static_cast<std::size_t>(rows.integer("mode")) >= policy_mode_names.size())
            continue;
        AlertState state;
        visit_policy_columns(state, rows.reader());
        state.counted = rows.get<Duration>("counted_microseconds");
        cases.emplace(AttemptKey{rows.get<RawJobId>("raw_id"), rows.time("submit")}, std::move(state));
    }
    return cases;
}

ThrottleState StoreReader::policy_throttle() const {
    ThrottleState throttle{{}, policy_pause().has_value()};
    for (auto rows = database().query("SELECT uid, kind, time FROM policy_contacts"); rows.next();) {
        throttle.latest[{rows.get<std::uint32_t>(0), rows.get<Contact>(1)}] = rows.time(2);
    }
    return throttle;
}

void StoreWriter::add(const PolicyRecord& given) {
    PolicyRecord record = given;
    if (record.raw_id && is_erased(owner_of(record))) anonymise(record);
    const Text mode = record.mode ? Text{policy_mode_names.at(index_of(*record.mode))} : std::nullopt;
    const std::string_view action = policy_action_names.at(index_of(record.action));
    database().insert("INSERT INTO policy_log",
                      visit_policy_columns(record, sql::Fields{{"action", action}, {"mode", mode}}));
}

void StoreWriter::keep(AttemptKey attempt, const AlertState& state) {
    if (state.phase == Phase::clear) {
        database().run("DELETE FROM policy_cases WHERE raw_id = ? AND submit = ? AND rule = ?", attempt.first,
                       attempt.second, state.rule);
        return;
    }
    database().insert("INSERT OR REPLACE INTO policy_cases",
                      visit_policy_columns(state, sql::Fields{{"raw_id", attempt.first},
                                                              {"submit", attempt.second},
                                                              {"counted_microseconds", state.counted.count()}}));
}

void StoreWriter::keep_contact(std::uint32_t uid, Contact kind, WallTime time) {
    database().run("INSERT OR REPLACE INTO policy_contacts VALUES (?, ?, ?)", uid, kind, time);
}

void StoreWriter::forget_contacts(Contact kind) { database().run("DELETE FROM policy_contacts WHERE kind = ?", kind); }

}  // namespace sjoule
