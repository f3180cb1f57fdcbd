#include "core/model/job.hpp"
#include "store/database/day_totals.hpp"
#include "store/database/sqlite.hpp"
#include "store/database/store.hpp"

namespace sjoule {
namespace {

LedgerTotal total_of_nodes(const TimeSpan& span, const std::vector<NodeLedger>& nodes) {
    const auto joules = [](Microjoules energy) { return static_cast<double>(energy.value) / microjoules_per_joule; };
    LedgerTotal total{span};
    for (const NodeLedger& node : nodes) {
        const NodeBalance& balance = node.balance;
        total.jobs_joules += joules(balance.jobs);
        total.idle_joules += joules(balance.idle);
        total.system_joules += joules(balance.system);
        total.estimated_joules += joules(balance.estimated);
        if (!balance.by_part.at(index_of(Part::rest))) total.components_joules += joules(balance.meter);
        total.covered_seconds += to_seconds(balance.covered);
    }
    return total;
}

void add_whole_quarters(sql::Database& database, const TimeSpan& span, std::vector<LedgerTotal>& totals) {
    auto rows = database.query(
        "SELECT min(from_time) AS from_time, max(to_time) AS to_time, "
        "total(jobs) AS jobs, total(idle) AS idle, total(system) AS system, "
        "total(estimated) AS estimated, "
        "total(CASE WHEN rest IS NULL THEN jobs + idle + system END) AS components, "
        "total(covered_microseconds) AS covered_microseconds "
        "FROM node_ledger WHERE grain = ? AND start_time >= ? AND start_time < ? "
        "GROUP BY start_time ORDER BY start_time",
        ledger_by_quarter, span.from, span.to);
    while (rows.next()) {
        const auto joules = [&](const char* column) { return rows.real(column) / microjoules_per_joule; };
        totals.push_back({{rows.time("from_time"), rows.time("to_time")},
                          joules("jobs"),
                          joules("idle"),
                          joules("system"),
                          joules("estimated"),
                          joules("components"),
                          rows.real("covered_microseconds") / 1e6});
    }
}

}  // namespace

std::vector<LedgerTotal> StoreReader::ledger_totals(WallTime since, WallTime until) const {
    const WallTime first_whole = std::min(quarter_of(since + quarter_hour - 1ms), until);
    const WallTime last_cut = std::max(quarter_of(until), first_whole);
    std::vector<LedgerTotal> totals;
    if (since < first_whole) totals.push_back(total_of_nodes({since, first_whole}, node_ledgers(since, first_whole)));
    const auto add = [&](const LedgerTotal& total) { totals.push_back(total); };
    const auto add_day = [&](const DayHead& head) { return read_day(*this, head, add); };
    for (const TimeSpan& rest : take_days(*this, TotalsKind::quarters, {first_whole, last_cut}, nullptr, add_day))
        add_whole_quarters(database(), rest, totals);
    std::ranges::stable_sort(totals, {}, [](const LedgerTotal& total) { return total.span.from; });
    if (last_cut < until) totals.push_back(total_of_nodes({last_cut, until}, node_ledgers(last_cut, until)));
    return totals;
}

SiteLedger StoreReader::site_ledger(WallTime settled, WallTime now) const {
    SiteLedger ledger;
    const auto first = database().integer(
        "SELECT min(from_time) FROM node_ledger WHERE grain = ?1 AND start_time = "
        "(SELECT min(start_time) FROM node_ledger WHERE grain = ?1)",
        ledger_by_quarter);
    if (!first) return ledger;
    ledger.extent = {WallTime{WallTime::duration{*first}}, now};
    auto nodes = database().query(
        "SELECT node, min(first_heard) AS first_heard, max(last_heard) AS last_heard FROM agent_epochs "
        "WHERE first_heard IS NOT NULL GROUP BY node");
    while (nodes.next()) {
        const WallTime last = nodes.time("last_heard");
        if (last + node_missed_for < settled) ledger.retired.insert(nodes.text("node"));
        ledger.expected[nodes.text("node")] = {nodes.time("first_heard"),
                                               std::max(last, std::min(last + node_missed_for, settled))};
    }
    ledger.totals = [this](const TimeSpan& span) { return ledger_totals(span.from, span.to); };
    ledger.time_off = [this, now](const TimeSpan& span) { return time_off(span.from, std::min(span.to, now)); };
    return ledger;
}

}  // namespace sjoule
