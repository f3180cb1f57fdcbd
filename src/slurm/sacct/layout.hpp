#pragma once

#include <optional>

#include "core/model/result.hpp"
#include "slurm/sacct/cells.hpp"
#include "slurm/sacct/columns.hpp"

namespace sjoule::sacct {

// How the rows under one header are laid out.
struct Layout {
    std::vector<Column> columns;
    std::string delimiter;        // Empty for fixed width, or for one column.
    std::vector<Extent> extents;  // Of fixed width.
    char wrapper = '\0';          // The separator of a spreadsheet that holds each whole line in a row.
    bool quoted = false;          // Cells may be in quotes.
    bool padded = false;          // Cells have spaces around them.

    [[nodiscard]] bool from_spreadsheet() const { return quoted; }
    [[nodiscard]] bool has(Field field) const;
    // Then it is no broken row that happens to hold the word JobID.
    [[nodiscard]] bool is_mostly_recognised() const;
    // Without the blank ones at the end.
    [[nodiscard]] std::size_t named_columns() const;
};

// Whether it is worth asking `layout_from_header`.
bool mentions_job_id(std::string_view line);

// Empty unless it is a header with a column of job ids. With a `delimiter`, no other is tried.
std::optional<Layout> layout_from_header(std::string_view header, std::string_view next_line,
                                         std::string_view delimiter);

// For a dump without a header, of which `sample` is the beginning.
Result<Layout> layout_from_names(std::span<const std::string> names, std::string_view delimiter,
                                 std::string_view sample);

}  // namespace sjoule::sacct
