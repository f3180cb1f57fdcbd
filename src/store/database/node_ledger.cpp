#include <algorithm>

#include "store/database/sqlite.hpp"
#include "store/database/store.hpp"

namespace sjoule {
namespace {

// Quarter hours are kept for good. The agents' own spans, of up to a batch each, cut a recent period exactly.
constexpr int by_quarter = 0;
constexpr int by_span = 1;
constexpr std::chrono::hours spans_kept_for{48};
// A node that has been silent for longer is taken to have been retired.
constexpr std::chrono::days missed_for{7};

NodeBalance read_balance(const sql::Rows& row, int first) {
    const auto energy = [&](int column) { return Microjoules{row.integer(first + column)}; };
    NodeBalance balance{energy(0) + energy(1) + energy(2), energy(0), energy(1), energy(2), energy(3),
                        Duration{row.integer(first + 4)},  energy(5), {}};
    for (std::size_t part = 0; part < balance.by_part.size(); ++part) {
        const auto amount = row.maybe<std::int64_t>(first + 6 + static_cast<int>(part));
        if (amount) balance.by_part.at(part) = Microjoules{*amount};
    }
    balance.covered_whole = Duration{row.integer(first + 10)};
    return balance;
}

LedgerSpan read_span(const sql::Rows& row, int first) {
    return {row.time(first), row.time(first + 1), read_balance(row, first + 2)};
}

std::multimap<std::string, LedgerSpan> rows_of_quarter(sql::Database& database, int grain, WallTime quarter) {
    std::multimap<std::string, LedgerSpan> found;
    auto rows = database.query(
        "SELECT node, from_time, to_time, jobs, idle, system, estimated, covered_microseconds, held, cpu, dram, gpu, "
        "rest, whole_microseconds FROM node_ledger WHERE grain = ? AND start_time >= ? AND start_time < ?",
        grain, quarter, quarter + quarter_hour);
    while (rows.next()) found.emplace(rows.text(0), read_span(rows, 1));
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
    database.run(
        "INSERT INTO node_ledger VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16) "
        "ON CONFLICT (grain, start_time, node) DO UPDATE SET from_time = min(from_time, ?4), "
        "to_time = max(to_time, ?5), jobs = jobs + ?6, idle = idle + ?7, system = system + ?8, "
        "estimated = estimated + ?9, covered_microseconds = covered_microseconds + ?10, held = held + ?11, "
        "cpu = coalesce(cpu + ?12, cpu, ?12), dram = coalesce(dram + ?13, dram, ?13), "
        "gpu = coalesce(gpu + ?14, gpu, ?14), rest = coalesce(rest + ?15, rest, ?15), "
        "whole_microseconds = whole_microseconds + ?16",
        grain, start, node, span.from, span.to, balance.jobs.value, balance.idle.value, balance.system.value,
        balance.estimated.value, balance.covered.count(), balance.held.value, part(Part::cpu), part(Part::dram),
        part(Part::gpu), part(Part::rest), balance.covered_whole.count());
}

}  // namespace

std::vector<NodeLedger> StoreReader::node_ledgers(WallTime since, WallTime until) const {
    std::map<std::string, NodeLedger> totals;
    const WallTime first_whole = quarter_of(since + quarter_hour - 1ms);
    const WallTime last_cut = quarter_of(until);
    auto rows = database().query(
        "SELECT node, sum(jobs), sum(idle), sum(system), sum(estimated), sum(covered_microseconds), sum(held), "
        "sum(cpu), sum(dram), sum(gpu), sum(rest), sum(whole_microseconds), sum(to_time - from_time) FROM node_ledger "
        "WHERE grain = ? AND start_time >= ? "
        "AND start_time < ? GROUP BY node",
        by_quarter, first_whole, last_cut);
    while (rows.next()) totals[rows.text(0)] = {"", read_balance(rows, 1), rows.integer(12) * 1ms};
    std::set<WallTime> cut;
    if (since < first_whole) cut.insert(quarter_of(since));
    if (last_cut < until) cut.insert(last_cut);
    for (const WallTime quarter : cut) add_cut_quarter(database(), quarter, since, until, totals);

    auto known = database().query("SELECT DISTINCT node FROM agent_epochs WHERE first_heard < ? AND last_heard > ?",
                                  until, since - missed_for);
    while (known.next()) totals.try_emplace(known.text(0));

    std::vector<NodeLedger> ledgers;
    ledgers.reserve(totals.size());
    for (const auto& [node, total] : totals) ledgers.push_back({node, total.balance, total.heard});
    return ledgers;
}

std::vector<LedgerSpan> StoreReader::cluster_quarters(WallTime since, WallTime until) const {
    auto rows = database().query(
        "SELECT min(from_time), max(to_time), sum(jobs), sum(idle), sum(system), sum(estimated), "
        "sum(covered_microseconds), sum(held), sum(cpu), sum(dram), sum(gpu), sum(rest), sum(whole_microseconds) "
        "FROM node_ledger WHERE grain = ? AND start_time >= ? AND start_time < ? GROUP BY start_time ORDER BY "
        "start_time",
        by_quarter, since, until);
    std::vector<LedgerSpan> quarters;
    while (rows.next()) quarters.push_back(read_span(rows, 0));
    if (quarters.empty() || quarters.back().to <= until) return quarters;
    LedgerSpan& last = quarters.back();
    last = {last.from, until, {}};
    for (const NodeLedger& node : node_ledgers(std::min(last.from, until), until)) last.balance += node.balance;
    return quarters;
}

void StoreWriter::add_to_ledger(const std::string& node, const LedgerSpan& span) {
    WallTime from = span.from;
    do {
        const WallTime to = std::min(span.to, quarter_of(from) + quarter_hour);
        const LedgerSpan piece{from, to, span.from < span.to ? span.portion(from, to) : span.balance};
        add_row(database(), by_quarter, quarter_of(from), node, piece);
        add_row(database(), by_span, from, node, piece);
        from = to;
    } while (from < span.to);
    // A few at a time, so that no commit is held up. Each span that comes makes room for itself.
    database().run(
        "DELETE FROM node_ledger WHERE grain = ?1 AND (start_time, node) IN "
        "(SELECT start_time, node FROM node_ledger WHERE grain = ?1 AND start_time < ?2 LIMIT 4)",
        by_span, span.from - spans_kept_for);
}

}  // namespace sjoule
