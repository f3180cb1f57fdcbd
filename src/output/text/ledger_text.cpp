#include "output/text/ledger_text.hpp"

#include <algorithm>

#include "core/model/quantities.hpp"
#include "core/model/text.hpp"
#include "output/text/figures.hpp"
#include "output/text/text_table.hpp"

namespace sjoule {
namespace {

constexpr std::array ledger_uses{std::pair{"meter_joules", "meter kWh"}, std::pair{"jobs_joules", "jobs kWh"},
                                 std::pair{"idle_joules", "idle kWh"}, std::pair{"system_joules", "system kWh"}};

struct LedgerRow {
    std::string node;
    std::array<Real, ledger_uses.size()> joules;
    std::string quality;
    std::string scope;
    Real coverage;  // It is unknown for a node that was off throughout.
    double off_seconds = 0;
    double on_seconds = 0;

    [[nodiscard]] bool is_estimate() const { return quality == name_of(Quality::estimated); }
    [[nodiscard]] bool is_short() const { return joules.front() && coverage.value_or(1) < full_coverage; }
};

Real number_in(const Table& table, const std::vector<Cell>& row, std::string_view column) {
    const auto index = static_cast<std::size_t>(std::ranges::find(table.columns, column) - table.columns.begin());
    if (index >= row.size()) return std::nullopt;
    if (const auto* whole = std::get_if<std::int64_t>(&row[index])) return static_cast<double>(*whole);
    const auto* number = std::get_if<double>(&row[index]);
    return number != nullptr ? Real{*number} : std::nullopt;
}

LedgerRow ledger_row(const Table& ledger, const std::vector<Cell>& cells) {
    const auto text = [&](std::string_view column) { return clipped(text_in(ledger, cells, column), 64); };
    LedgerRow row{text("node"), {}, text("quality"), text("scope"), number_in(ledger, cells, "coverage")};
    row.off_seconds = number_in(ledger, cells, "off_seconds").value_or(0);
    row.on_seconds = number_in(ledger, cells, "on_seconds").value_or(0);
    for (std::size_t i = 0; i < ledger_uses.size(); ++i)
        row.joules.at(i) = number_in(ledger, cells, ledger_uses.at(i).first);
    return row;
}

LedgerRow ledger_total(const std::vector<LedgerRow>& rows) {
    LedgerRow total{"total", {}, {}, {}, {}};
    // Otherwise all rows have the same time on, which a hub of an earlier release does not give.
    const bool any_off = std::ranges::any_of(rows, [](const LedgerRow& row) { return row.off_seconds > 0; });
    double covered = 0;
    double weights = 0;
    for (const LedgerRow& row : rows) {
        for (std::size_t i = 0; i < ledger_uses.size(); ++i) add_known(total.joules.at(i), row.joules.at(i));
        if (total.quality.empty() || row.is_estimate()) total.quality = row.quality;
        if (!row.scope.empty()) total.scope = total.scope.empty() || total.scope == row.scope ? row.scope : "mixed";
        const double weight = any_off ? row.on_seconds : 1;
        covered += row.coverage.value_or(0) * weight;
        weights += weight;
        total.off_seconds += row.off_seconds;
    }
    if (weights > 0) total.coverage = covered / weights;
    return total;
}

}  // namespace

std::string render_ledger(const Table& ledger, TextStyle style) {
    std::vector<LedgerRow> rows;
    rows.reserve(ledger.rows.size() + 1);
    for (const auto& cells : ledger.rows) rows.push_back(ledger_row(ledger, cells));
    if (rows.empty()) return "";
    // Those who may not see single nodes get their total as the only row.
    if (rows.size() > 1 || rows.front().node != "all") rows.push_back(ledger_total(rows));

    Columns table{rows};
    table.add("node", false, [](const LedgerRow& row) { return row.node; });
    for (std::size_t i = 0; i < ledger_uses.size(); ++i) {
        table.add(ledger_uses.at(i).second, true, [&](const LedgerRow& row) {
            const Real joules = row.joules.at(i);
            if (!joules) return std::string{};
            return lower_bound_if(row.is_short(),
                                  (row.is_estimate() ? "~" : "") + format_amount(*joules / joules_per_kwh));
        });
    }
    table.add("quality", false, [](const LedgerRow& row) { return row.quality; });
    table.add("scope", false, [](const LedgerRow& row) { return row.scope; });
    table.add("coverage", true, [](const LedgerRow& row) { return format_percent(row.coverage); });
    const bool any_off = rows.back().off_seconds > 0;
    if (any_off) {
        table.add("off", true,
                  [](const LedgerRow& row) { return row.off_seconds > 0 ? format_duration(row.off_seconds) : ""; });
    }
    const TextTable lines = table.take_table();

    TextPage page{style};
    page.heading({lines.heading_line()});
    for (std::size_t row = 0; row + 1 < rows.size(); ++row) page.line(lines.line(row));
    page.heading({lines.line(rows.size() - 1)});
    std::string key = "Jobs + idle + system = meter.";
    if (rows.back().is_estimate()) add_sentence(key, "~ is an estimate, in whole or in part.");
    if (std::ranges::any_of(rows, &LedgerRow::is_short))
        add_sentence(key, "> is a lower bound, since some of the period has no readings.");
    if (any_off) {
        add_sentence(key,
                     "Off is the time for which Slurm had a node powered down. Its energy is not measured then, and "
                     "coverage leaves that time out.");
    }
    page.new_section();
    page.row("Key", key);
    return page.text();
}

}  // namespace sjoule
