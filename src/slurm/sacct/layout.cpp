#include "slurm/sacct/layout.hpp"

#include <algorithm>
#include <tuple>

#include "core/model/text.hpp"
#include "core/system/text_reader.hpp"
#include "slurm/sacct/values.hpp"

namespace sjoule::sacct {
namespace {

constexpr std::size_t longest_header_bytes = 16384;
constexpr std::size_t longest_delimiter_bytes = 64;
constexpr std::string_view spreadsheet_separators = ",;\t";

bool is_spreadsheet_separator(std::string_view delimiter) {
    return delimiter.size() == 1 && spreadsheet_separators.find(delimiter.front()) != std::string_view::npos;
}

std::string_view bare_name(std::string_view name) {
    constexpr std::string_view around = " \t\"";
    const auto first = name.find_first_not_of(around);
    if (first == std::string_view::npos) return {};
    return name.substr(first, name.find_last_not_of(around) - first + 1);
}

Column column_named(std::string_view name, bool cut) {
    if (name.empty()) return {{}, Shape::word};
    const Column* column = find_column(name, cut);
    return column != nullptr ? *column : Column{};
}

bool has_ids(const Layout& layout) { return layout.has(Field::job_id) || layout.has(Field::raw_id); }

std::size_t recognised_columns(const Layout& layout) {
    return static_cast<std::size_t>(std::count_if(layout.columns.begin(), layout.columns.end(),
                                                  [](const Column& column) { return !column.name.empty(); }));
}

Layout delimited_by(std::string_view header, std::string_view delimiter) {
    Layout layout;
    Cells names;
    split_all(header, delimiter, names);
    if (names.size() > 1) layout.delimiter = delimiter;
    layout.quoted = is_spreadsheet_separator(layout.delimiter) ||
                    (layout.delimiter.size() == 1 && names.front().size() > 1 && names.front().ends_with('"'));
    for (const auto name : names) {
        layout.columns.push_back(column_named(bare_name(name), false));
        layout.padded = layout.padded || trim(name) != name;
    }
    for (std::size_t count = names.size(); count > 0 && bare_name(names[count - 1]).empty(); --count) {
        layout.columns[count - 1].shape = Shape::blank;
    }
    return layout;
}

bool is_plausible(const Layout& layout) {
    const std::size_t recognised = recognised_columns(layout);
    const std::size_t named = layout.named_columns();
    if (!has_ids(layout)) return false;
    // Without the row of dashes, nothing tells which columns the empty cells between spaces belong to.
    if (!layout.delimiter.empty() && layout.delimiter.find_first_not_of(' ') == std::string::npos) {
        return layout.delimiter == " " && recognised == named;
    }
    return recognised >= 2 || named == 1 || layout.delimiter == "|" || is_spreadsheet_separator(layout.delimiter);
}

// The delimiter touches the name JobID, so only the texts on either side of that need to be tried.
std::vector<std::string_view> possible_delimiters(std::string_view header) {
    std::vector<std::string_view> found{"", "|", ",", ";", "\t"};
    const std::string lower = lower_case(header);
    const auto begin = lower.find("jobid");
    if (begin == std::string::npos) return found;
    const auto end = begin + (lower.compare(begin, 8, "jobidraw") == 0 ? 8 : 5);
    for (std::size_t length = 1; length <= longest_delimiter_bytes; ++length) {
        if (end + length <= header.size()) found.push_back(header.substr(end, length));
        if (length <= begin) found.push_back(header.substr(begin - length, length));
    }
    return found;
}

std::optional<Layout> fixed_layout(std::string_view header, std::string_view dashes) {
    Layout layout;
    layout.extents = extents_of(dashes);
    Cells names;
    if (layout.extents.empty() || !split_fixed(header, layout.extents, names)) return std::nullopt;
    for (std::size_t place = 0; place < names.size(); ++place) {
        layout.columns.push_back(column_named(names[place], names[place].size() == layout.extents[place].width));
    }
    return has_ids(layout) ? std::optional{layout} : std::nullopt;
}

class BestLayout {
public:
    void consider(std::string_view header, std::string_view next_line, std::string_view delimiter, char wrapper) {
        if (auto fixed = fixed_layout(header, next_line)) {
            offer(std::move(*fixed), wrapper);
            return;
        }
        for (const auto candidate : delimiter.empty() ? possible_delimiters(header) : std::vector{delimiter}) {
            if (best && best->columns.size() > 1 && recognised_columns(*best) == best->columns.size()) return;
            if (candidate.find('"') != std::string_view::npos && delimiter.empty()) continue;
            if (Layout layout = delimited_by(header, candidate); is_plausible(layout))
                offer(std::move(layout), wrapper);
        }
    }

    std::optional<Layout> best;

private:
    void offer(Layout layout, char wrapper) {
        if (wrapper != '\0' && layout.delimiter == std::string(1, wrapper)) return;
        layout.wrapper = wrapper;
        // The one that explains the most names and leaves the least unexplained. Of equals, the first.
        if (!best || std::tuple{recognised_columns(layout), best->columns.size()} >
                         std::tuple{recognised_columns(*best), layout.columns.size()}) {
            best = std::move(layout);
        }
    }
};

// A surplus empty cell in every row is the delimiter with which `sacct -p` closes a line.
bool rows_end_in_delimiter(const Layout& layout, const std::vector<std::string_view>& lines) {
    Cells cells;
    bool some = false;
    for (const auto line : lines) {
        split_all(trim(line), layout.delimiter, cells);
        if (cells.size() < layout.columns.size() || trim(line).empty()) continue;
        if (cells.size() == layout.columns.size() || !cells.back().empty()) return false;
        some = true;
    }
    return some;
}

}  // namespace

bool Layout::has(Field field) const {
    return std::any_of(columns.begin(), columns.end(), [&](const Column& column) { return column.field == field; });
}

bool Layout::is_mostly_recognised() const { return 2 * recognised_columns(*this) > named_columns(); }

std::size_t Layout::named_columns() const {
    std::size_t count = columns.size();
    while (count > 0 && columns[count - 1].shape == Shape::blank) --count;
    return count;
}

bool mentions_job_id(std::string_view line) {
    return line.size() <= longest_header_bytes && lower_case(line).find("jobid") != std::string::npos;
}

std::optional<Layout> layout_from_header(std::string_view header, std::string_view next_line,
                                         std::string_view delimiter) {
    // Files that were joined with cat have a mark before each header.
    header = without_byte_order_mark(header);
    BestLayout choice;
    for (const char wrapper : spreadsheet_separators) {
        std::string line;
        std::string next;
        const bool wrapped = header.starts_with('"') || header.starts_with(wrapper) || header.ends_with(wrapper);
        if (!wrapped || unwrap(header, wrapper, line) != Quoting::good) continue;
        if (unwrap(next_line, wrapper, next) != Quoting::good) next.clear();
        choice.consider(line, next, delimiter, wrapper);
    }
    if (!choice.best || recognised_columns(*choice.best) < 2) choice.consider(header, next_line, delimiter, '\0');
    return choice.best;
}

Result<Layout> layout_from_names(std::span<const std::string> names, std::string_view delimiter,
                                 std::string_view sample) {
    Layout layout;
    for (const std::string_view name : names) {
        const Column* column = find_column(trim(name.substr(0, name.find('%'))), true);
        if (column == nullptr) {
            return fail("sacct has no column \"" + printable(name.substr(0, 60)) +
                        "\". Name the columns as `sacct --helpformat` lists them.");
        }
        layout.columns.push_back(*column);
    }
    if (!has_ids(layout)) return fail("the dump's columns include neither JobID nor JobIDRaw. One of them is needed.");
    auto lines = split(sample, '\n');
    if (lines.size() > 1) lines.pop_back();
    layout.delimiter = delimiter.empty() ? "|" : delimiter;
    if (delimiter.empty() && names.size() > 1 && sample.find('|') == std::string_view::npos) {
        const auto found = sample.find_first_of("\t;,");
        if (found != std::string_view::npos) layout.delimiter = sample.substr(found, 1);
    }
    layout.quoted = is_spreadsheet_separator(layout.delimiter);
    if (rows_end_in_delimiter(layout, lines)) layout.columns.push_back({{}, Shape::blank});
    return layout;
}

}  // namespace sjoule::sacct
