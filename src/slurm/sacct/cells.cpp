#include "slurm/sacct/cells.hpp"

#include <algorithm>

#include "core/model/text.hpp"
#include "slurm/sacct/scan.hpp"
#include "slurm/sacct/values.hpp"

namespace sjoule::sacct {
namespace {

template <class Visit>
void for_each_cell(std::string_view text, std::string_view delimiter, Visit visit) {
    const char* const bytes = text.data();
    std::size_t begin = 0;
    if (delimiter.size() == 1) {
        for_each_place(text, delimiter.front(), [&](std::size_t place) {
            visit(std::string_view{bytes + begin, place - begin});
            begin = place + 1;
        });
    } else if (!delimiter.empty()) {
        for_each_place(text, delimiter.front(), [&](std::size_t place) {
            if (place < begin || !text.substr(place).starts_with(delimiter)) return;
            visit(std::string_view{bytes + begin, place - begin});
            begin = place + delimiter.size();
        });
    }
    visit(std::string_view{bytes + begin, text.size() - begin});
}

}  // namespace

[[gnu::flatten]] bool split_exactly(std::string_view text, std::string_view delimiter,
                                    std::span<std::string_view> cells) {
    std::string_view* const places = cells.data();
    const std::size_t last = cells.size() - 1;
    std::size_t count = 0;
    for_each_cell(text, delimiter, [&](std::string_view cell) { places[std::min(count++, last)] = cell; });
    return count == cells.size();
}

void split_all(std::string_view text, std::string_view delimiter, Cells& cells) {
    cells.clear();
    for_each_cell(text, delimiter, [&](std::string_view cell) { cells.push_back(cell); });
}

Quoting split_quoted(std::string_view text, char separator, std::string& storage, Cells& cells) {
    cells.clear();
    storage.clear();
    storage.reserve(text.size());
    do {
        const std::size_t begin = storage.size();
        const Quoting quoting = take_csv_cell(text, {&separator, 1}, storage);
        if (quoting != Quoting::good) return quoting;
        cells.push_back(std::string_view{storage}.substr(begin));
    } while (take(text, separator));
    return Quoting::good;
}

Quoting unwrap(std::string_view text, char separator, std::string& line) {
    std::string storage;
    Cells cells;
    const Quoting quoting = split_quoted(text, separator, storage, cells);
    if (quoting != Quoting::good) return quoting;
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    line.clear();
    for (const auto cell : cells) {
        if (!line.empty()) line += separator;
        line += cell;
    }
    return quoting;
}

std::vector<Extent> extents_of(std::string_view dashes) {
    std::vector<Extent> extents;
    if (!dashes.starts_with('-') || dashes.find_first_not_of("- ") != std::string_view::npos) return extents;
    for (std::size_t begin = 0; begin != std::string_view::npos;) {
        const std::size_t end = std::min(dashes.find(' ', begin), dashes.size());
        extents.push_back({begin, end - begin});
        begin = dashes.find('-', end);
    }
    return extents;
}

bool split_fixed(std::string_view text, std::span<const Extent> extents, Cells& cells) {
    cells.clear();
    std::size_t shift = 0;
    std::size_t end = 0;
    for (const Extent& extent : extents) {
        const std::size_t begin = std::min(extent.begin + shift, text.size());
        end = std::min(begin + extent.width, text.size());
        // sacct cuts text to fit, but lets a number or a duration push the rest of the row along.
        const bool overflows = end < text.size() && text[end] != ' ';
        if (overflows && !is_digit(text[begin])) return false;
        for (; end < text.size() && text[end] != ' '; ++end) ++shift;
        std::string_view cell = text.substr(begin, end - begin);
        while (take(cell, ' ')) continue;
        while (cell.ends_with(' ')) cell.remove_suffix(1);
        cells.push_back(cell);
    }
    return trim(text.substr(end)).empty();
}

}  // namespace sjoule::sacct
