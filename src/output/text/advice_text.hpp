#pragma once

#include "jobs/advice/habits.hpp"
#include "output/text/table.hpp"
#include "output/text/text_page.hpp"

namespace sjoule {

// Advice is sentences, each run of which may end in a line to paste. Both are printable.
struct AdvicePiece {
    std::string sentences;
    std::string line;
};

std::vector<AdvicePiece> pieces_of_advice(std::string_view text);

// The first three, each as a section of its own. Writes nothing if there is none.
void write_advice(TextPage& page, const std::vector<Advice>& advice);

Table habits_table(const std::vector<Habit>& habits);
// From a table like habits_table's, whose columns may be in any order.
std::string render_habits(const Table& table, TextStyle style);

}  // namespace sjoule
