#include "core/model/text.hpp"
#include "store/database/sqlite.hpp"
#include "store/database/store.hpp"

// The periods in which Slurm had each node powered down. They are kept for good, as the ledger is, since its coverage
// rests on them. A period is open if the node was still off at the last look.
namespace sjoule {
namespace {

// Both are in milliseconds.
constexpr const char* power_look_fact = "power_looked_at";
constexpr const char* power_holds_fact = "power_holds_until";

struct PowerLook {
    WallTime time;
    WallTime holds_until;

    [[nodiscard]] bool holds_at(WallTime moment) const { return time <= moment && moment <= holds_until; }
};

PowerLook last_power_look(const StoreReader& store) {
    const auto time_of_fact = [&](const char* name) {
        return WallTime{parse_integer<std::int64_t>(store.fact(name).value_or("")).value_or(0) * 1ms};
    };
    return {time_of_fact(power_look_fact), time_of_fact(power_holds_fact)};
}

struct OffPeriod {
    WallTime from;
    WallTime to;
    bool is_open = false;
};

void put_off_period(sql::Database& database, const std::string& node, const OffPeriod& period) {
    database.run("REPLACE INTO time_off VALUES (?, ?, ?, ?)", node, period.to, period.from, period.is_open ? 1 : 0);
}

}  // namespace

bool StoreReader::knows_power_at(WallTime time) const { return last_power_look(*this).holds_at(time); }

std::map<std::string, Duration> StoreReader::time_off(WallTime since, WallTime until) const {
    std::map<std::string, Duration> totals;
    const WallTime open_until = knows_power_at(until) ? until : WallTime{};
    // Left to itself, SQLite would read every period ever in the order of the nodes.
    auto rows = database().query(
        "SELECT node, sum(max(min(max(to_time, is_open * ?3), ?2) - max(from_time, ?1), 0)) "
        "FROM time_off INDEXED BY time_off_by_end WHERE to_time > ?4 AND from_time < ?2 GROUP BY node",
        since, until, open_until, since - node_missed_for);
    while (rows.next()) totals[rows.text(0)] = rows.integer(1) * 1ms;
    return totals;
}

std::map<std::string, WallTime> StoreReader::last_signs_of_nodes(WallTime now) const {
    std::map<std::string, WallTime> signs;
    const WallTime open_until = knows_power_at(now) ? now : WallTime{};
    auto rows = database().query(
        "SELECT node, max(sign) FROM (SELECT node, last_heard AS sign FROM agent_epochs WHERE last_heard > ?1 "
        "UNION ALL SELECT node, max(to_time, is_open * ?2) FROM time_off INDEXED BY time_off_by_end "
        "WHERE to_time > ?1) GROUP BY node",
        now - node_missed_for, open_until);
    while (rows.next()) signs[rows.text(0)] = rows.time(1);
    return signs;
}

// A node goes down or comes up at some moment between two looks. All of the time between them counts as off, but for
// what the node's own ledger has of it.
void StoreWriter::record_power(const NodePowers& nodes, WallTime time, Duration holds_for) {
    const PowerLook last = last_power_look(*this);
    const bool follows = last.holds_at(time);
    std::set<std::string> were_off;
    for (auto rows = database().query("SELECT node FROM time_off WHERE to_time = ? AND is_open", last.time);
         follows && rows.next();)
        were_off.insert(rows.text(0));
    database().run("UPDATE time_off SET is_open = 0 WHERE to_time = ?", last.time);

    bool has_changed = false;
    for (const auto& [node, power] : nodes) {
        const bool is_off = power == NodePower::off;
        if (were_off.contains(node) && power != NodePower::down) {
            database().run("UPDATE OR REPLACE time_off SET to_time = ?, is_open = ? WHERE node = ? AND to_time = ?",
                           time, is_off ? 1 : 0, node, last.time);
            has_changed = true;
        } else if (is_off && database().integer("SELECT 1 FROM agent_epochs WHERE node = ? LIMIT 1", node)) {
            // A node that never had an agent is in no ledger, and its time off must not put it there.
            put_off_period(database(), node, {follows ? last.time : time, time, true});
            has_changed = true;
        }
    }
    if (has_changed && follows) remove_measured_time_off(last.time);
    set_fact(power_look_fact, std::to_string(time.time_since_epoch() / 1ms));
    set_fact(power_holds_fact, std::to_string((time.time_since_epoch() + holds_for) / 1ms));
}

void StoreWriter::remove_time_off(const std::string& node, WallTime from, WallTime to) {
    std::vector<OffPeriod> periods;
    for (auto rows = database().query(
             "SELECT from_time, to_time, is_open FROM time_off WHERE node = ? AND to_time > ? AND from_time < ?", node,
             from, to);
         rows.next();)
        periods.push_back({rows.time(0), rows.time(1), rows.integer(2) != 0});
    for (const OffPeriod& period : periods) {
        database().run("DELETE FROM time_off WHERE node = ? AND to_time = ?", node, period.to);
        if (period.from < from) put_off_period(database(), node, {period.from, from, false});
        if (to < period.to) put_off_period(database(), node, {to, period.to, period.is_open});
    }
}

}  // namespace sjoule
