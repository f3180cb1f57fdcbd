#include "slurm/sacct/realign.hpp"

#include <algorithm>

#include "core/model/text.hpp"
#include "slurm/sacct/row_id.hpp"
#include "slurm/sacct/stamps.hpp"
#include "slurm/sacct/tres.hpp"

namespace sjoule::sacct {
namespace {

// These keep the work on one row in proportion to its length.
constexpr std::size_t most_surplus_pieces = 4096;
constexpr std::size_t trials_per_piece = 256;

bool may_hold(Shape shape, std::string_view delimiter) {
    if (delimiter == ",") return shape == Shape::list || shape == Shape::tres || shape == Shape::id;
    if (delimiter == " ") return shape == Shape::state || shape == Shape::list;
    if (delimiter == ":") return shape != Shape::figure && shape != Shape::word && shape != Shape::state;
    return false;
}

bool is_stamp(std::string_view cell) {
    const TimeZone utc;
    return StampReader{utc}.read(cell).unix_seconds != unreadable;
}

bool is_list(std::string_view cell) {
    return std::count(cell.begin(), cell.end(), '[') == std::count(cell.begin(), cell.end(), ']') &&
           cell.find('=') == std::string_view::npos && !cell.starts_with(',') && !cell.ends_with(',') &&
           cell.find(",,") == std::string_view::npos;
}

// The ways of placing the pieces. A column's shift is how many surplus pieces the columns before it have taken.
class Placings {
public:
    Placings(const Layout& layout, const Cells& pieces)
        : layout_{layout},
          pieces_{pieces},
          shifts_{pieces.size() - layout.columns.size() + 1},
          trials_left_{trials_per_piece * pieces.size()},
          reached_((layout.columns.size() + 1) * shifts_),
          viable_(reached_.size()) {}

    Alignment choose(Cells& cells) {
        const std::size_t columns = layout_.columns.size();
        reached_.front() = 1;
        for (std::size_t column = 0; column < columns; ++column) reach_past(column);
        if (trials_left_ == 0) return Alignment::ambiguous;
        if (reached_.back() == 0) return Alignment::none;
        viable_.back() = 1;
        cells.assign(columns, {});
        for (std::size_t column = columns; column-- > 0;) {
            const auto cell = layout_.columns[column].shape == Shape::free_text ? settle_text(column) : settle(column);
            const Field field = layout_.columns[column].field;
            if (!cell && field != Field::unused && field < Field::submit_line) return Alignment::ambiguous;
            cells[column] = cell.value_or("");
        }
        return trials_left_ == 0 ? Alignment::ambiguous : Alignment::found;
    }

private:
    [[nodiscard]] std::size_t at(std::size_t column, std::size_t shift) const { return column * shifts_ + shift; }

    [[nodiscard]] std::string_view cell_of(std::size_t column, std::size_t shift, std::size_t next_shift) const {
        const auto last = pieces_[column + next_shift];
        return {pieces_[column + shift].begin(), last.end()};
    }

    template <class Visit>
    void for_each_fit(std::size_t column, Visit visit) {
        const Shape shape = layout_.columns[column].shape;
        const std::size_t longest = may_hold(shape, layout_.delimiter) ? shifts_ : 1;
        for (std::size_t shift = 0; shift < shifts_; ++shift) {
            if (reached_[at(column, shift)] == 0) continue;
            for (std::size_t next = shift; next < std::min(shifts_, shift + longest) && trials_left_ > 0; ++next) {
                const auto cell = cell_of(column, shift, next);
                trials_left_ -= std::min(trials_left_, 1 + (next - shift) / 8);
                if (fits(shape, trim(cell))) visit(shift, next, cell);
            }
        }
    }

    void reach_past(std::size_t column) {
        if (layout_.columns[column].shape != Shape::free_text) {
            for_each_fit(column, [&](auto, std::size_t next, auto) { reached_[at(column + 1, next)] = 1; });
            return;
        }
        std::uint8_t reached = 0;
        for (std::size_t shift = 0; shift < shifts_; ++shift) {
            reached |= reached_[at(column, shift)];
            reached_[at(column + 1, shift)] = reached;
        }
    }

    // Both mark the shifts from which the row can be completed, and give the cell if all of those agree on it.
    std::optional<std::string_view> settle(std::size_t column) {
        std::optional<std::string_view> found;
        bool agreed = true;
        for_each_fit(column, [&](std::size_t shift, std::size_t next, std::string_view cell) {
            if (viable_[at(column + 1, next)] == 0) return;
            viable_[at(column, shift)] = 1;
            agreed = agreed && found.value_or(cell) == cell;
            found = cell;
        });
        return agreed ? found : std::nullopt;
    }

    std::optional<std::string_view> settle_text(std::size_t column) {
        std::size_t ends = 0;
        std::size_t ways = 0;
        std::size_t end = 0;
        std::size_t begin = 0;
        for (std::size_t shift = shifts_; shift-- > 0;) {
            if (viable_[at(column + 1, shift)] != 0 && ends++ == 0) end = shift;
            if (ends == 0 || reached_[at(column, shift)] == 0) continue;
            viable_[at(column, shift)] = 1;
            ways += ends;
            begin = shift;
        }
        return ways == 1 ? std::optional{cell_of(column, begin, end)} : std::nullopt;
    }

    const Layout& layout_;
    const Cells& pieces_;
    std::size_t shifts_;
    std::size_t trials_left_;
    std::vector<std::uint8_t> reached_;
    std::vector<std::uint8_t> viable_;
};

}  // namespace

bool fits(Shape shape, std::string_view cell) {
    if (shape == Shape::free_text) return true;
    if (cell.find('\n') != std::string_view::npos) return false;
    switch (shape) {
        case Shape::blank:
            return cell.empty();
        case Shape::id:
            // With a comma, it is the decimal of a spreadsheet, whose rows need no realigning.
            return parse_row_id(cell).form >= RowId::Form::job &&
                   (cell.find(',') == std::string_view::npos || cell.ends_with(']'));
        case Shape::state:
            return cell.empty() || could_be_state(cell) ||
                   (find_state(cell) != nullptr && std::count(cell.begin(), cell.end(), ' ') <= 2);
        case Shape::stamp:
            return is_stamp(cell);
        case Shape::duration:
            return parse_milliseconds(cell, false) != unreadable;
        case Shape::figure:
            return parse_memory_request(cell).bytes != unreadable || stands_for_nothing(cell);
        case Shape::exit_code:
            return parse_exit_code(cell).status != unreadable;
        case Shape::list:
            return is_list(cell);
        case Shape::tres:
            return is_tres_list(cell);
        default:
            return true;
    }
}

Alignment realign(const Layout& layout, const Cells& pieces, Cells& cells) {
    if (pieces.size() - layout.columns.size() > most_surplus_pieces) return Alignment::ambiguous;
    return Placings{layout, pieces}.choose(cells);
}

}  // namespace sjoule::sacct
