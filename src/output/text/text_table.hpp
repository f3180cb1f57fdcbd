#pragma once

#include "output/text/text_page.hpp"

namespace sjoule {

struct TextColumn {
    std::string heading;
    bool numeric = true;
    std::vector<std::string> cells;  // Printable. Empty is unknown.
};

// Aligns columns of text. The table is as narrow as its cells allow.
class TextTable {
public:
    enum class Layout : std::uint8_t {
        page,      // Leaves out the columns that are unknown throughout, and narrows the gaps to fit the page.
        verbatim,  // Keeps every column and every cell as it is, however wide the table becomes.
    };

    explicit TextTable(std::vector<TextColumn> columns, Layout layout = Layout::page);

    [[nodiscard]] bool fits() const { return width(roomy_gap) <= TextPage::width; }
    [[nodiscard]] bool fits_tightly() const { return width(1) <= TextPage::width; }
    [[nodiscard]] std::size_t tight_width() const { return width(1); }
    [[nodiscard]] bool has(std::string_view heading) const;
    // Removes a column whose cells are all the same, and gives that cell.
    Text remove_if_same(std::string_view heading);
    // Cuts a column's cells until the table fits, but not below `least` columns of the terminal.
    void narrow(std::string_view heading, std::size_t least);
    // Leaves the dates of a column of times, if the table is too wide with their hours.
    void drop_last_word_to_fit(std::string_view heading);

    [[nodiscard]] std::string heading_line() const;
    [[nodiscard]] std::string line(std::size_t row) const;

private:
    static constexpr std::size_t roomy_gap = 2;

    [[nodiscard]] std::size_t find(std::string_view heading) const;
    [[nodiscard]] std::size_t width(std::size_t gap) const;
    [[nodiscard]] std::string join(auto&& cell_of) const;

    std::vector<TextColumn> columns_;
    Layout layout_;
    std::vector<std::size_t> widths_;
};

// Makes a TextTable column by column, and writes it as a section of a page.
template <class Row>
class Columns {
public:
    explicit Columns(const std::vector<Row>& rows) : rows_{rows} {}

    void add(const char* heading, bool numeric, auto&& cell_of) {
        TextColumn& column = columns_.emplace_back(TextColumn{heading, numeric, {}});
        for (const Row& row : rows_) column.cells.push_back(cell_of(row));
    }

    TextTable take_table() { return TextTable{std::move(columns_)}; }

    void write(TextPage& page) {
        TextTable table = take_table();
        table.narrow("node", 8);
        page.new_section();
        page.heading({table.heading_line()});
        for (std::size_t row = 0; row < rows_.size(); ++row) page.line(table.line(row));
    }

private:
    const std::vector<Row>& rows_;
    std::vector<TextColumn> columns_;
};

}  // namespace sjoule
