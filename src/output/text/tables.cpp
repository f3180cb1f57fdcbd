#include <algorithm>

#include "core/model/ranges.hpp"
#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"
#include "jobs/timeline/timeline.hpp"
#include "output/text/job_columns.hpp"
#include "output/text/table.hpp"

namespace sjoule {
namespace {

template <class T>
Cell cell_of(const T& value) {
    if constexpr (is_optional<T>) {
        return value ? cell_of(*value) : Cell{};
    } else if constexpr (std::is_enum_v<T> || Parsed<T>) {
        return *text_of(std::optional{value});
    } else if constexpr (std::is_same_v<T, WallTime>) {
        return format_timestamp(value);
    } else {
        return value;
    }
}

// Scripts count columns, so those that a release adds come last. The ones with that prefix are side by side.
void move_to_end(Table& table, std::string_view prefix) {
    const auto has_prefix = [&](const std::string& name) { return name.starts_with(prefix); };
    const auto first = std::ranges::find_if(table.columns, has_prefix) - table.columns.begin();
    const auto count = std::ranges::count_if(table.columns, has_prefix);
    const auto rotate = [&](auto& all) { std::rotate(all.begin() + first, all.begin() + first + count, all.end()); };
    rotate(table.columns);
    rotate(table.rows.front());
}

}  // namespace

Table job_table(const Job& job) {
    Table table{{}, {{}}};
    visit_columns(job, [&](const ColumnName& column, const auto& value) {
        table.columns.push_back(column.joined());
        table.rows.front().push_back(cell_of(value));
    });
    move_to_end(table, "job.mean_cpus");
    move_to_end(table, "job.last_cpus");
    move_to_end(table, "gpu.");
    move_to_end(table, "cost.");
    move_to_end(table, "job.tag");
    move_to_end(table, "work.");
    move_to_end(table, "job.cpu_model");
    move_to_end(table, "saving.");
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

Table findings_table(const Findings& findings) {
    Table table{{"check", "status", "detail", "remedy"}, {}};
    for (const Finding& finding : findings) {
        table.rows.push_back({finding.check, std::string{verdict_names.at(index_of(finding.verdict))}, finding.detail,
                              finding.remedy.empty() ? Cell{} : Cell{finding.remedy}});
    }
    return table;
}

std::string text_in(const Table& table, const std::vector<Cell>& row, std::string_view column) {
    const auto index = static_cast<std::size_t>(std::ranges::find(table.columns, column) - table.columns.begin());
    const auto* text = index < row.size() ? std::get_if<std::string>(&row[index]) : nullptr;
    return text != nullptr ? *text : "";
}

Findings findings_in(const Table& table) {
    return to_vector(table.rows, [&](const std::vector<Cell>& row) {
        const auto text = [&](std::string_view column) { return text_in(table, row, column); };
        const Verdict verdict = named<Verdict>(verdict_names, text("status")).value_or(Verdict::note);
        return Finding{text("check"), verdict, text("detail"), text("remedy")};
    });
}

Table only_columns(const Table& table, const std::vector<std::string>& columns) {
    Table narrow{{}, std::vector<std::vector<Cell>>(table.rows.size())};
    for (const std::string& name : columns) {
        const auto found = std::find(table.columns.begin(), table.columns.end(), name);
        if (found == table.columns.end()) continue;
        narrow.columns.push_back(name);
        for (std::size_t row = 0; row < table.rows.size(); ++row) {
            narrow.rows[row].push_back(table.rows[row].at(static_cast<std::size_t>(found - table.columns.begin())));
        }
    }
    return narrow;
}

Table timeline_table(const Timeline& timeline) {
    Table table{{"panel", "title", "trace", "kind", "time", "seconds", "value", "low", "high", "unit"}, {}};

    const auto millisecond_of = [&](std::size_t edge) { return std::llround(timeline.edges[edge] * 1000) * 1ms; };
    for (const Panel& panel : timeline.panels) {
        for (const Trace& trace : panel.traces) {
            // It is an aid to the eye, and must not be added up as a reading.
            if (trace.kind == TraceKind::unread) continue;
            for (std::size_t slice = 0; slice < timeline.slices(); ++slice) {
                const bool has_range = trace.kind >= TraceKind::band;
                table.rows.push_back(cells_of(panel.id, panel.title, trace.label, std::string{name_of(trace.kind)},
                                              format_timestamp(timeline.start + millisecond_of(slice + 1)),
                                              to_seconds(millisecond_of(slice + 1) - millisecond_of(slice)),
                                              trace.values[slice], has_range ? trace.low(slice) : Real{},
                                              has_range ? trace.high(slice) : Real{}, panel.unit));
            }
        }
    }
    return table;
}

}  // namespace sjoule
