#include "output/text/text_table.hpp"

#include <algorithm>
#include <numeric>

namespace sjoule {
namespace {

std::size_t width_of(const TextColumn& column) {
    std::size_t width = columns_of(column.heading);
    for (const std::string& cell : column.cells) width = std::max(width, columns_of(cell));
    return width;
}

}  // namespace

TextTable::TextTable(std::vector<TextColumn> columns, Layout layout) : columns_{std::move(columns)}, layout_{layout} {
    std::erase_if(columns_, [&](const TextColumn& column) {
        return layout == Layout::page && std::ranges::all_of(column.cells, &std::string::empty);
    });
    std::transform(columns_.begin(), columns_.end(), std::back_inserter(widths_), width_of);
}

std::size_t TextTable::find(std::string_view heading) const {
    return static_cast<std::size_t>(std::ranges::find(columns_, heading, &TextColumn::heading) - columns_.begin());
}

bool TextTable::has(std::string_view heading) const { return find(heading) < columns_.size(); }

std::size_t TextTable::width(std::size_t gap) const {
    return widths_.empty() ? 0 : std::accumulate(widths_.begin(), widths_.end(), gap * (widths_.size() - 1));
}

Text TextTable::remove_if_same(std::string_view heading) {
    if (!has(heading)) return std::nullopt;
    const auto place = static_cast<std::ptrdiff_t>(find(heading));
    const auto& cells = columns_[find(heading)].cells;
    if (std::adjacent_find(cells.begin(), cells.end(), std::not_equal_to{}) != cells.end()) return std::nullopt;
    Text same = cells.front();
    columns_.erase(columns_.begin() + place);
    widths_.erase(widths_.begin() + place);
    return same;
}

void TextTable::narrow(std::string_view heading, std::size_t least) {
    const std::size_t place = find(heading);
    if (place == columns_.size() || width(1) <= TextPage::width || widths_[place] <= least) return;
    const std::size_t most = widths_[place] - std::min(width(1) - TextPage::width, widths_[place] - least);
    for (std::string& cell : columns_[place].cells) cell = clipped(cell, most);
    widths_[place] = width_of(columns_[place]);
}

void TextTable::drop_last_word_to_fit(std::string_view heading) {
    const std::size_t place = find(heading);
    if (place == columns_.size() || width(1) <= TextPage::width) return;
    for (std::string& cell : columns_[place].cells) cell.resize(std::min(cell.size(), cell.rfind(' ')));
    widths_[place] = width_of(columns_[place]);
}

std::string TextTable::join(auto&& cell_of) const {
    const std::size_t gap = layout_ == Layout::verbatim || fits() ? roomy_gap : 1;
    std::string text;
    text.reserve(width(gap) + gap);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
        const std::string_view known = cell_of(columns_[i]);
        const std::string_view cell = known.empty() && layout_ == Layout::page ? "-" : known;
        const std::size_t padding = widths_[i] - std::min(widths_[i], columns_of(cell));
        text.append(columns_[i].numeric ? padding : 0, ' ').append(cell);
        text.append(columns_[i].numeric ? gap : padding + gap, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    return text;
}

std::string TextTable::heading_line() const {
    return join([](const TextColumn& column) { return std::string_view{column.heading}; });
}

std::string TextTable::line(std::size_t row) const {
    return join([&](const TextColumn& column) { return std::string_view{column.cells.at(row)}; });
}

}  // namespace sjoule
