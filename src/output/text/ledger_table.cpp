#include <algorithm>
#include <cmath>

#include "core/model/intensity.hpp"
#include "output/text/table.hpp"

namespace sjoule {
namespace {

Real in_kwh(Count joules) { return joules ? Real{rounded(*real(joules) / joules_per_kwh, 9)} : std::nullopt; }

// In whole joules, since a large cluster's microjoules overflow within a month.
struct Line {
    Count meter;
    Count jobs;
    Count idle;
    Count system;
    Count held;
    std::array<Count, 4> by_part;
    bool estimated = false;
    double covered_by_parts_seconds = 0;
    double covered_whole_seconds = 0;
    double off_seconds = 0;
    double on_seconds = 0;

    void add(const NodeLedger& ledger, Duration period) {
        const NodeBalance& balance = ledger.balance;
        const Duration off = std::min(ledger.off, std::max(period - balance.covered, Duration{}));
        off_seconds += to_seconds(off);
        on_seconds += to_seconds(period - off);
        covered_by_parts_seconds += to_seconds(balance.covered);
        covered_whole_seconds += to_seconds(balance.covered_whole);
        if (balance.meter == Microjoules{}) return;
        estimated = estimated || balance.quality() == Quality::estimated;
        add_known(meter, Count{whole_joules(balance.meter)});
        add_known(held, Count{whole_joules(balance.held)});
        JouleRounder round;
        add_known(jobs, Count{round(balance.jobs)});
        add_known(idle, Count{round(balance.idle)});
        add_known(system, Count{round(balance.system)});
        JouleRounder round_part;
        for (std::size_t i = 0; i < by_part.size(); ++i) {
            if (const auto part = balance.by_part.at(i)) add_known(by_part.at(i), Count{round_part(*part)});
        }
    }

    [[nodiscard]] std::vector<Cell> row(const std::string& node) const {
        const auto if_read = [&](std::string_view text) { return meter ? Cell{std::string{text}} : Cell{}; };
        const bool whole_nodes = by_part.at(index_of(Part::rest)).has_value();
        const double covered_seconds = whole_nodes ? covered_whole_seconds : covered_by_parts_seconds;
        const double share = on_seconds > 0 ? std::min(1.0, covered_seconds / on_seconds) : 0;
        const bool was_always_off = off_seconds > 0 && std::llround(on_seconds) == 0;
        const Real coverage = was_always_off ? Real{} : std::round(share * 1e4) / 1e4;
        return cells_of(
            node, meter, jobs, idle, system, if_read(name_of(estimated ? Quality::estimated : Quality::measured)),
            if_read(whole_nodes ? "node" : "components"), coverage, std::int64_t{std::llround(covered_seconds)}, held,
            jobs ? Count{*jobs - *held} : Count{}, by_part[0], by_part[1], by_part[2], by_part[3], in_kwh(meter),
            in_kwh(jobs), in_kwh(idle), in_kwh(system), std::int64_t{std::llround(off_seconds)},
            std::int64_t{std::llround(on_seconds)});
    }
};

}  // namespace

Table ledger_table(const std::vector<NodeLedger>& ledgers, Duration period) {
    Table table{
        {"node",        "meter_joules",    "jobs_joules", "idle_joules", "system_joules", "quality",     "scope",
         "coverage",    "covered_seconds", "held_joules", "used_joules", "cpu_joules",    "dram_joules", "gpu_joules",
         "rest_joules", "meter_kwh",       "jobs_kwh",    "idle_kwh",    "system_kwh",    "off_seconds", "on_seconds"},
        {}};
    for (const NodeLedger& ledger : ledgers) {
        Line line;
        line.add(ledger, period);
        table.rows.push_back(line.row(ledger.node));
    }
    return table;
}

Table ledger_total_table(const std::vector<NodeLedger>& ledgers, Duration period) {
    Table table = ledger_table({}, period);
    Line total;
    for (const NodeLedger& ledger : ledgers) total.add(ledger, period);
    if (!ledgers.empty()) table.rows.push_back(total.row("all"));
    return table;
}

}  // namespace sjoule
