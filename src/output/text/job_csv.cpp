#include "output/text/job_csv.hpp"

#include <span>

#include "core/model/ascii.hpp"
#include "core/model/decimal.hpp"
#include "core/model/timestamp.hpp"
#include "output/text/job_columns.hpp"
#include "output/text/table.hpp"

namespace sjoule {
namespace {

// Columns that are side by side in the row and in visit_columns(), by their places in the latter.
struct ColumnRun {
    std::size_t first = 0;
    std::size_t end = 0;
};

std::vector<ColumnRun> runs_of_columns() {
    std::vector<std::string> visited;
    visit_columns(Job{}, [&](const ColumnName& column, const auto&) { visited.push_back(column.joined()); });
    std::vector<ColumnRun> runs;
    for (const std::string& name : job_table({}).columns) {
        const auto place = static_cast<std::size_t>(std::ranges::find(visited, name) - visited.begin());
        if (runs.empty() || runs.back().end != place) runs.push_back({place, place});
        ++runs.back().end;
    }
    return runs;
}

bool is_plain_csv_text(std::string_view text) {
    const char first = text.front();
    const bool may_be_formula = first == '=' || first == '+' || first == '-' || first == '@' || first == ' ';
    return !may_be_formula && is_printable_ascii_without<'"', ';'>(text);
}

void write_csv_text(TextBuffer& out, std::string_view text) {
    if (text.empty()) return;
    if (!is_plain_csv_text(text)) {
        out.put(csv_text(text));
    } else if (text.find(',') != std::string_view::npos) {
        out.put('"');
        out.put(text);
        out.put('"');
    } else {
        out.put(text);
    }
}

template <class T>
[[gnu::noinline]] void write_csv_value(TextBuffer& out, const T& value) {
    if constexpr (std::is_enum_v<T>) {
        write_csv_text(out, name_of(value));
    } else if constexpr (Parsed<T>) {
        write_csv_text(out, to_string(value));
    } else if constexpr (std::is_same_v<T, WallTime>) {
        value >= WallTime{} ? out.put_timestamp(value) : write_csv_text(out, format_timestamp(value));
    } else if constexpr (std::is_same_v<T, double>) {
        write_shortest(out, value);
    } else if constexpr (std::is_same_v<T, std::int64_t>) {
        out.put_integer(value);
    } else {
        write_csv_text(out, value);
    }
}

// Writes each cell with a comma after it, and stores where each ends. Most cells are unknown. So that those need no
// check, there is always room for a comma for each column.
[[gnu::flatten]] void write_cells(const Job& job, TextBuffer& out, std::span<std::size_t> ends) {
    char* commas = out.room(ends.size());
    std::size_t size = 0;
    auto end = ends.begin();
    visit_columns(job, [&]<class T>(const ColumnName&, const T& value) {
        const auto write = [&](const auto& known) {
            out.end_at(commas);
            write_csv_value(out, known);
            commas = out.room(ends.size());
            size = out.size();
        };
        if constexpr (is_optional<T>) {
            if (value) write(*value);
        } else {
            write(value);
        }
        *commas++ = ',';
        *end++ = ++size;
    });
    out.end_at(commas);
}

}  // namespace

void write_csv_row(TextBuffer& out, const Job& job) {
    static const std::vector<ColumnRun> runs = runs_of_columns();
    thread_local std::vector<std::size_t> starts(std::ranges::max(runs, {}, &ColumnRun::end).end + 1);
    thread_local TextBuffer cells;
    cells.clear();
    write_cells(job, cells, std::span{starts}.subspan(1));
    for (const auto [first, end] : runs) out.put(cells.view().substr(starts[first], starts[end] - starts[first]));
    out.drop(',');
    out.put('\n');
}

}  // namespace sjoule
