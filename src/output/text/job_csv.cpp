#include "output/text/job_csv.hpp"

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

// Writes each cell with a comma after it, and keeps where each begins.
class CellWriter {
public:
    explicit CellWriter(std::size_t columns) : starts_(columns + 1) {}

    void begin_row() {
        out_.clear();
        next_ = 0;
    }

    template <class T>
    [[gnu::always_inline]] void operator()(const ColumnName&, const T& value) {
        if constexpr (is_optional<T>) {
            if (value) write(*value);
        } else {
            write(value);
        }
        end_cell();
    }

    [[nodiscard]] std::string_view text_of(ColumnRun run) const {
        return out_.view().substr(starts_[run.first], starts_[run.end] - starts_[run.first]);
    }

private:
    [[gnu::always_inline]] void end_cell() {
        out_.put(',');
        starts_[++next_] = out_.size();
    }

    template <class T>
    [[gnu::noinline]] void write(const T& value) {
        if constexpr (std::is_enum_v<T>) {
            write_text(name_of(value));
        } else if constexpr (Parsed<T>) {
            write_text(to_string(value));
        } else if constexpr (std::is_same_v<T, WallTime>) {
            value >= WallTime{} ? out_.put_timestamp(value) : write_text(format_timestamp(value));
        } else if constexpr (std::is_same_v<T, double>) {
            write_shortest(out_, value);
        } else if constexpr (std::is_same_v<T, std::int64_t>) {
            out_.put_integer(value);
        } else {
            write_text(value);
        }
    }

    void write_text(std::string_view text) {
        if (text.empty()) return;
        if (!is_plain_csv_text(text)) {
            out_.put(csv_text(text));
        } else if (text.find(',') != std::string_view::npos) {
            out_.put('"');
            out_.put(text);
            out_.put('"');
        } else {
            out_.put(text);
        }
    }

    TextBuffer out_;
    std::vector<std::size_t> starts_;
    std::size_t next_ = 0;
};

}  // namespace

void write_csv_row(TextBuffer& out, const Job& job) {
    static const std::vector<ColumnRun> runs = runs_of_columns();
    thread_local CellWriter cells{std::ranges::max(runs, {}, &ColumnRun::end).end};
    cells.begin_row();
    visit_columns(job, cells);
    for (const ColumnRun run : runs) out.put(cells.text_of(run));
    out.drop(',');
    out.put('\n');
}

}  // namespace sjoule
