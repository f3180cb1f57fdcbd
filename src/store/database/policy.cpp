#include "core/model/text.hpp"
#include "store/database/store.hpp"

namespace sjoule {
namespace {

PolicyRecord read_record(const sql::Rows& row, PolicyAction action) {
    const auto text = [&](const char* column) { return row.view(column).empty() ? Text{} : Text{row.text(column)}; };
    return {.time = row.time("time"),
            .action = action,
            .job = text("job"),
            .raw_id = row.maybe<std::int64_t>("raw_id"),
            .submit = row.maybe<WallTime>("submit"),
            .uid = row.maybe<std::int64_t>("uid"),
            .user = text("user"),
            .account = text("account"),
            .rule = text("rule"),
            .mode = named<PolicyMode>(policy_mode_names, row.view("mode")),
            .measured = row.maybe<double>("measured"),
            .threshold = row.maybe<double>("threshold"),
            .unit = text("unit"),
            .evidence = text("evidence"),
            .outcome = text("outcome"),
            .until = row.maybe<WallTime>("until"),
            .by = text("by_admin")};
}

template <class Enum>
std::int64_t number_of(Enum value) {
    return static_cast<std::int64_t>(value);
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
        cases.emplace(
            AttemptKey{static_cast<RawJobId>(rows.integer("raw_id")), rows.time("submit")},
            AlertState{rows.text("rule"), rows.text("terms"), static_cast<Phase>(rows.integer("phase")),
                       static_cast<PolicyMode>(rows.integer("mode")), rows.time("told_at"), rows.time("counted_from"),
                       rows.time("judged_until"), Duration{rows.integer("counted_microseconds")}});
    }
    return cases;
}

ThrottleState StoreReader::policy_throttle() const {
    ThrottleState throttle{{}, policy_pause().has_value()};
    for (auto rows = database().query("SELECT uid, kind, time FROM policy_contacts"); rows.next();) {
        throttle.latest[{static_cast<std::uint32_t>(rows.integer(0)), static_cast<Contact>(rows.integer(1))}] =
            rows.time(2);
    }
    return throttle;
}

void StoreWriter::add(const PolicyRecord& record) {
    const Text mode = record.mode ? Text{policy_mode_names.at(index_of(*record.mode))} : std::nullopt;
    database().insert("INSERT INTO policy_log", {{"time", record.time},
                                                 {"action", policy_action_names.at(index_of(record.action))},
                                                 {"job", record.job},
                                                 {"raw_id", record.raw_id},
                                                 {"submit", record.submit},
                                                 {"uid", record.uid},
                                                 {"user", record.user},
                                                 {"account", record.account},
                                                 {"rule", record.rule},
                                                 {"mode", mode},
                                                 {"measured", record.measured},
                                                 {"threshold", record.threshold},
                                                 {"unit", record.unit},
                                                 {"evidence", record.evidence},
                                                 {"outcome", record.outcome},
                                                 {"until", record.until},
                                                 {"by_admin", record.by}});
}

void StoreWriter::keep(AttemptKey attempt, const AlertState& state) {
    if (state.phase == Phase::clear) {
        database().run("DELETE FROM policy_cases WHERE raw_id = ? AND submit = ? AND rule = ?", attempt.first,
                       attempt.second, state.rule);
        return;
    }
    database().insert("INSERT OR REPLACE INTO policy_cases", {{"raw_id", attempt.first},
                                                              {"submit", attempt.second},
                                                              {"rule", state.rule},
                                                              {"terms", state.terms},
                                                              {"phase", number_of(state.phase)},
                                                              {"mode", number_of(state.mode)},
                                                              {"told_at", state.told_at},
                                                              {"counted_from", state.counted_from},
                                                              {"judged_until", state.judged_until},
                                                              {"counted_microseconds", state.counted.count()}});
}

void StoreWriter::keep_contact(std::uint32_t uid, Contact kind, WallTime time) {
    database().run("INSERT OR REPLACE INTO policy_contacts VALUES (?, ?, ?)", uid, number_of(kind), time);
}

void StoreWriter::forget_contacts(Contact kind) {
    database().run("DELETE FROM policy_contacts WHERE kind = ?", number_of(kind));
}

}  // namespace sjoule
