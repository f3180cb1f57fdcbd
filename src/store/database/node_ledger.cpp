#include <algorithm>
#include <array>

#include "core/model/job.hpp"
#include "store/database/day_totals.hpp"
#include "store/database/sqlite.hpp"
#include "store/database/store.hpp"

namespace sjoule {
namespace {

// Quarter hours are kept for good. The agents' own spans, of up to a batch each, cut a recent period exactly.
constexpr int by_quarter = ledger_by_quarter;
constexpr int by_span = 1;
constexpr std::chrono::hours spans_kept_for{48};

// A span can also reach over a time without readings, such as one in which the node was suspended to memory.
bool is_mostly_read(const LedgerSpan& span) {
    return span.to > span.from && 2 * span.balance.covered >= span.to - span.from;
}

NodeBalance read_balance(const sql::Rows& row) {
    constexpr std::array part_columns{"cpu", "dram", "gpu", "rest"};
    NodeBalance balance;
    balance.jobs = {row.integer("jobs")};
    balance.idle = {row.integer("idle")};
    balance.system = {row.integer("system")};
    balance.meter = balance.jobs + balance.idle + balance.system;
    balance.estimated = {row.integer("estimated")};
    balance.covered = Duration{row.integer("covered_microseconds")};
    balance.held = {row.integer("held")};
    for (std::size_t part = 0; part < balance.by_part.size(); ++part) {
        if (const auto amount = row.maybe<std::int64_t>(part_columns.at(part)))
            balance.by_part.at(part) = Microjoules{*amount};
    }
    balance.covered_whole = Duration{row.integer("whole_microseconds")};
    return balance;
}

LedgerSpan read_span(const sql::Rows& row) { return {row.time("from_time"), row.time("to_time"), read_balance(row)}; }

std::multimap<std::string, LedgerSpan> rows_of_quarter(sql::Database& database, int grain, WallTime quarter) {
    std::multimap<std::string, LedgerSpan> found;
    auto rows = database.query("SELECT * FROM node_ledger WHERE grain = ? AND start_time >= ? AND start_time < ?",
                               grain, quarter, quarter + quarter_hour);
    while (rows.next()) found.emplace(rows.text("node"), read_span(rows));
    return found;
}

void add_cut_quarter(sql::Database& database, WallTime quarter, WallTime since, WallTime until,
                     std::map<std::string, NodeLedger>& totals) {
    const auto overlap = [&](const LedgerSpan& span) {
        return std::max(std::min(span.to, until) - std::max(span.from, since), 0ms);
    };
    const auto finer = rows_of_quarter(database, by_span, quarter);
    for (const auto& [node, whole] : rows_of_quarter(database, by_quarter, quarter)) {
        if (whole.to <= since || whole.from >= until) continue;
        Microjoules in_spans;
        NodeBalance exact;
        Duration heard{};
        for (auto [span, end] = finer.equal_range(node); span != end; ++span) {
            in_spans += span->second.balance.meter;
            exact += span->second.portion(since, until);
            heard += overlap(span->second);
        }
        const bool is_exact = in_spans == whole.balance.meter;
        totals[node].balance += is_exact ? exact : whole.portion(since, until);
        totals[node].heard += is_exact ? heard : overlap(whole);
    }
}

void add_row(sql::Database& database, int grain, WallTime start, const std::string& node, const LedgerSpan& span) {
    const NodeBalance& balance = span.balance;
    const auto part = [&](Part which) {
        const auto amount = balance.by_part.at(index_of(which));
        return amount ? std::optional{amount->value} : std::nullopt;
    };
    database.insert(
        "INSERT INTO node_ledger",
        {{"grain", grain},
         {"start_time", start},
         {"node", node},
         {"from_time", span.from},
         {"to_time", span.to},
         {"jobs", balance.jobs.value},
         {"idle", balance.idle.value},
         {"system", balance.system.value},
         {"estimated", balance.estimated.value},
         {"covered_microseconds", balance.covered.count()},
         {"held", balance.held.value},
         {"cpu", part(Part::cpu)},
         {"dram", part(Part::dram)},
         {"gpu", part(Part::gpu)},
         {"rest", part(Part::rest)},
         {"whole_microseconds", balance.covered_whole.count()}},
        "ON CONFLICT (grain, start_time, node) DO UPDATE SET from_time = min(from_time, excluded.from_time), "
        "to_time = max(to_time, excluded.to_time), jobs = jobs + excluded.jobs, idle = idle + excluded.idle, "
        "system = system + excluded.system, estimated = estimated + excluded.estimated, "
        "covered_microseconds = covered_microseconds + excluded.covered_microseconds, held = held + excluded.held, "
        "cpu = coalesce(cpu + excluded.cpu, cpu, excluded.cpu), "
        "dram = coalesce(dram + excluded.dram, dram, excluded.dram), "
        "gpu = coalesce(gpu + excluded.gpu, gpu, excluded.gpu), "
        "rest = coalesce(rest + excluded.rest, rest, excluded.rest), "
        "whole_microseconds = whole_microseconds + excluded.whole_microseconds");
}

}  // namespace

std::vector<NodeLedger> StoreReader::whole_quarters_by_node(WallTime since, WallTime until) const {
    auto rows = database().query(
        "SELECT node, sum(to_time - from_time) AS heard, "
        "sum(jobs) AS jobs, sum(idle) AS idle, sum(system) AS system, sum(estimated) AS estimated, "
        "sum(covered_microseconds) AS covered_microseconds, sum(held) AS held, sum(cpu) AS cpu, sum(dram) AS dram, "
        "sum(gpu) AS gpu, sum(rest) AS rest, sum(whole_microseconds) AS whole_microseconds "
        "FROM node_ledger WHERE grain = ? AND start_time >= ? AND start_time < ? GROUP BY node",
        by_quarter, since, until);
    std::vector<NodeLedger> ledgers;
    while (rows.next()) ledgers.push_back({rows.text("node"), read_balance(rows), rows.integer("heard") * 1ms});
    return ledgers;
}

std::vector<NodeLedger> StoreReader::node_ledgers(WallTime since, WallTime until, WallTime now) const {
    const WallTime first_whole = quarter_of(since + quarter_hour - 1ms);
    const WallTime last_cut = quarter_of(until);
    ByName<NodeLedger> sums;
    const auto add = [&](std::string_view node, const NodeLedger& more) {
        NodeLedger& sum = sums[node];
        sum.balance += more.balance;
        sum.heard += more.heard;
    };
    const auto add_day = [&](const DayHead& head) { return read_day(*this, head, add); };
    for (const TimeSpan& rest : take_days(*this, TotalsKind::nodes, {first_whole, last_cut}, nullptr, add_day)) {
        for (const NodeLedger& ledger : whole_quarters_by_node(rest.from, rest.to)) add(ledger.node, ledger);
    }
    std::map<std::string, NodeLedger> totals{sums.begin(), sums.end()};
    std::set<WallTime> cut;
    if (since < first_whole) cut.insert(quarter_of(since));
    if (last_cut < until) cut.insert(last_cut);
    for (const WallTime quarter : cut) add_cut_quarter(database(), quarter, since, until, totals);

    auto known = database().query("SELECT DISTINCT node FROM agent_epochs WHERE first_heard < ? AND last_heard > ?",
                                  until, since - node_missed_for);
    while (known.next()) totals.try_emplace(known.text(0));

    for (const auto& [node, off] : time_off(since, std::min(until, now))) totals[node].off = off;

    std::vector<NodeLedger> ledgers;
    ledgers.reserve(totals.size());
    for (const auto& [node, total] : totals) ledgers.push_back({node, total.balance, total.heard, total.off});
    return ledgers;
}

std::vector<LedgerSpan> StoreReader::cluster_quarters(WallTime since, WallTime until) const {
    auto rows = database().query(
        "SELECT min(from_time) AS from_time, max(to_time) AS to_time, "
        "sum(jobs) AS jobs, sum(idle) AS idle, sum(system) AS system, sum(estimated) AS estimated, "
        "sum(covered_microseconds) AS covered_microseconds, sum(held) AS held, sum(cpu) AS cpu, sum(dram) AS dram, "
        "sum(gpu) AS gpu, sum(rest) AS rest, sum(whole_microseconds) AS whole_microseconds "
        "FROM node_ledger WHERE grain = ? AND start_time >= ? AND start_time < ? "
        "GROUP BY start_time ORDER BY start_time",
        by_quarter, since, until);
    std::vector<LedgerSpan> quarters;
    while (rows.next()) quarters.push_back(read_span(rows));
    if (quarters.empty() || quarters.back().to <= until) return quarters;
    LedgerSpan& last = quarters.back();
    last = {last.from, until, {}};
    for (const NodeLedger& node : node_ledgers(std::min(last.from, until), until)) last.balance += node.balance;
    return quarters;
}

void StoreWriter::remove_measured_time_off(WallTime since) {
    auto rows = database().query("SELECT * FROM node_ledger WHERE grain = ? AND start_time >= ? AND to_time > ?",
                                 by_span, quarter_of(since), since);
    while (rows.next()) {
        const LedgerSpan span = read_span(rows);
        if (is_mostly_read(span)) remove_time_off(rows.text("node"), span.from, span.to);
    }
}

void StoreWriter::add_to_ledger(const std::string& node, const LedgerSpan& span) {
    WallTime from = span.from;
    do {
        const WallTime to = std::min(span.to, quarter_of(from) + quarter_hour);
        const LedgerSpan piece{from, to, span.from < span.to ? span.portion(from, to) : span.balance};
        forget_ledger_totals_at(from);
        add_row(database(), by_quarter, quarter_of(from), node, piece);
        add_row(database(), by_span, from, node, piece);
        if (is_mostly_read(piece)) remove_time_off(node, from, to);
        from = to;
    } while (from < span.to);
    // A few at a time, so that no commit is held up. Each span that comes makes room for itself.
    database().run(
        "DELETE FROM node_ledger WHERE grain = ?1 AND (start_time, node) IN "
        "(SELECT start_time, node FROM node_ledger WHERE grain = ?1 AND start_time < ?2 LIMIT 4)",
        by_span, span.from - spans_kept_for);
}

}  // namespace sjoule
