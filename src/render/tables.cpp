#include <fmt/format.h>

#include "model/hostlist.hpp"
#include "model/timestamp.hpp"
#include "render/job_fields.hpp"
#include "render/table.hpp"

namespace sjoule {
namespace {

template <class T>
Cell cell_of(const T& value) {
    if constexpr (is_optional<T>) {
        return value ? cell_of(*value) : Cell{};
    } else if constexpr (std::is_same_v<T, WallTime>) {
        return format_timestamp(value);
    } else {
        return value;
    }
}

void add_column(Table& table, std::string name, Cell cell) {
    table.columns.push_back(std::move(name));
    table.rows.front().push_back(std::move(cell));
}

// Lists do not fit in one row, and job_table() adds the few that matter.
template <Record T>
void flatten(const T& record, const std::string& prefix, Table& table) {
    visit_fields(record, [&]<class Field>(std::string_view name, const Field& value) {
        if constexpr (Record<Field>) {
            flatten(value, prefix + std::string{name} + ".", table);
        } else if constexpr (!is_list<Field>) {
            add_column(table, prefix + std::string{name}, cell_of(value));
        }
    });
}

Cell ledger_quality(const NodeBalance& balance) {
    if (balance.meter == Microjoules{}) return {};
    const Quality quality = balance.estimated > Microjoules{} ? Quality::estimated : Quality::measured;
    return std::string{quality_names.at(index_of(quality))};
}

}  // namespace

Table job_table(const Job& job) {
    Table table{{}, {{}}};
    flatten(job, "", table);
    std::vector<std::string> missing;
    missing.reserve(job.missing.size());
    for (const auto& each : job.missing) missing.push_back(each.node);
    add_column(table, "job.nodes", compress_hostlist(job.job.nodes));
    add_column(table, "missing", compress_hostlist(missing));
    add_column(table, "notes", fmt::format("{}", fmt::join(job.notes, " ")));
    return table;
}

Table series_table(const std::vector<NodeSeries>& series) {
    Table table{{"node", "metric", "device", "time", "seconds", "value"}, {}};
    for (const auto& [node, each] : series) {
        WallTime start = each.start;
        for (const Point& point : each.points) {
            table.rows.push_back({node, std::string{metric_names.at(index_of(each.metric))}, each.device,
                                  format_timestamp(point.end), to_seconds(point.end - start), cell_of(point.value)});
            start = point.end;
        }
    }
    return table;
}

Table ledger_table(const std::vector<NodeLedger>& ledgers) {
    Table table{{"node", "meter_joules", "jobs_joules", "idle_joules", "system_joules", "quality", "covered_seconds"},
                {}};
    for (const auto& [node, balance] : ledgers) {
        JouleRounder round;
        const Cell quality = ledger_quality(balance);
        const auto known = [&](std::int64_t amount) { return quality == Cell{} ? Cell{} : Cell{amount}; };
        table.rows.push_back({node, known(whole_joules(balance.meter)), known(round(balance.jobs)),
                              known(round(balance.idle)), known(round(balance.system)), quality, balance.covered / 1s});
    }
    return table;
}

}  // namespace sjoule
