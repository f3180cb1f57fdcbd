#pragma once

#include <fmt/core.h>

#include "output/text/table.hpp"

namespace sjoule {

// Takes a table's headings from the same statements as its cells, so that the two cannot part.
class RowWriter {
public:
    void cell(std::string heading, Cell value) {
        headings_.push_back(std::move(heading));
        cells_.push_back(std::move(value));
    }

    void text(std::string heading, const Text& value) { cell(std::move(heading), cell_if_known(value)); }

    // The digits beyond these depend on the order in which jobs were added.
    void real(std::string heading, Real value) {
        const auto rounded = [&] { return std::strtod(fmt::format("{:.11e}", *value).c_str(), nullptr); };
        cell(std::move(heading), value ? Cell{rounded()} : Cell{});
    }

    void whole(std::string heading, Real value) {
        cell(std::move(heading), value ? Cell{static_cast<std::int64_t>(std::llround(*value))} : Cell{});
    }

    // With no rows, a blank one still gives the headings.
    template <class Item>
    static Table table(const std::vector<Item>& items, auto&& write) {
        RowWriter blank;
        write(blank, Item{});
        Table table{std::move(blank.headings_), {}};
        for (const Item& item : items) {
            RowWriter row;
            write(row, item);
            table.rows.push_back(std::move(row.cells_));
        }
        return table;
    }

private:
    std::vector<std::string> headings_;
    std::vector<Cell> cells_;
};

}  // namespace sjoule
