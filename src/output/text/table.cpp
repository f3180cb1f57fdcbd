#include "output/text/table.hpp"

#include <fmt/format.h>

#include "core/model/ranges.hpp"
#include "core/model/text.hpp"
#include "output/text/job_csv.hpp"
#include "output/text/text_table.hpp"

namespace sjoule {
namespace {

std::string plain(const Cell& cell) {
    if (const auto* text = std::get_if<std::string>(&cell)) return printable(*text);
    if (const auto* integer = std::get_if<std::int64_t>(&cell)) return std::to_string(*integer);
    if (const auto* real = std::get_if<double>(&cell)) return fmt::format("{}", *real);
    return "";
}

// Spreadsheets that split on semicolons start a new cell after one, even inside quotes.
std::string without_formulas(std::string_view text) {
    std::string safe;
    bool cell_start = true;
    for (const char letter : text) {
        if (cell_start && std::string_view{"=+-@"}.find(letter) != std::string_view::npos) safe += '\'';
        safe += letter;
        cell_start = letter == ';' || (cell_start && (letter == ' ' || letter == '"'));
    }
    return safe;
}

std::string csv_cell(const Cell& cell) {
    const auto* text = std::get_if<std::string>(&cell);
    return text != nullptr ? csv_text(*text) : plain(cell);
}

}  // namespace

std::string csv_text(std::string_view text) {
    std::string safe = without_formulas(printable(text));
    if (safe.find_first_of(",;\"") == std::string::npos) return safe;
    std::string quoted = "\"";
    for (const char letter : safe) quoted.append(letter == '"' ? 2 : 1, letter);
    return quoted + '"';
}

Cell rounded_cell(Real value) { return cell_if_known(rounded(value, 6)); }

std::string render_csv(const Table& table) {
    std::string text;
    const auto add_row = [&](const auto& cells) {
        const char* separator = "";
        for (const auto& cell : cells) (text += std::exchange(separator, ",")) += csv_cell(cell);
        text += '\n';
    };
    add_row(table.columns);
    for (const auto& row : table.rows) add_row(row);
    return text;
}

std::string render_columns(const Table& table) {
    auto columns = to_vector(table.columns, [](const std::string& name) { return TextColumn{name, false, {}}; });
    for (const auto& row : table.rows) {
        for (std::size_t i = 0; i < columns.size(); ++i) {
            const Cell& cell = row.at(i);
            columns[i].cells.push_back(cell == Cell{} ? "-" : plain(cell));
            if (cell != Cell{} && !std::holds_alternative<std::string>(cell)) columns[i].numeric = true;
        }
    }
    const TextTable aligned{std::move(columns), TextTable::Layout::verbatim};
    std::string text = aligned.heading_line() + '\n';
    for (std::size_t row = 0; row < table.rows.size(); ++row) (text += aligned.line(row)) += '\n';
    return text;
}

}  // namespace sjoule
