#include "output/text/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/model/text.hpp"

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
    if (!std::holds_alternative<std::string>(cell)) return plain(cell);
    std::string text = without_formulas(plain(cell));
    if (text.find_first_of(",;\"") == std::string::npos) return text;
    std::string quoted = "\"";
    for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
    return quoted + '"';
}

}  // namespace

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
    std::vector<std::vector<std::string>> lines{table.columns};
    std::vector<bool> numeric(table.columns.size());
    for (const auto& row : table.rows) {
        auto& line = lines.emplace_back();
        for (std::size_t i = 0; i < row.size(); ++i) {
            line.push_back(row[i] == Cell{} ? "-" : plain(row[i]));
            if (row[i] != Cell{} && !std::holds_alternative<std::string>(row[i])) numeric[i] = true;
        }
    }
    std::vector<std::size_t> widths(table.columns.size());
    for (const auto& line : lines) {
        for (std::size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], line[i].size());
    }
    std::string text;
    for (const auto& line : lines) {
        for (std::size_t i = 0; i < line.size(); ++i) {
            text +=
                numeric[i] ? fmt::format("{:>{}}  ", line[i], widths[i]) : fmt::format("{:<{}}  ", line[i], widths[i]);
        }
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return text;
}

}  // namespace sjoule
