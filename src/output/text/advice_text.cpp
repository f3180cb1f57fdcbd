#include "output/text/advice_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/text.hpp"
#include "jobs/advice/wording.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_shown = 3;

// Nothing follows a line to paste on its row, so that it can be copied to the row's end.
void write_paragraph(TextPage& page, std::string_view text) {
    for (const auto& [sentences, line] : pieces_of_advice(text)) {
        std::vector<std::string_view> pieces = words(sentences);
        const std::string whole = std::string{rules::line_lead} + line;
        if (!line.empty()) pieces.emplace_back(whole);
        page.paragraph(pieces);
    }
}

std::string owner_in(const Table& table, const std::vector<Cell>& row) {
    const std::string user = clipped(text_in(table, row, "user"), 32);
    const std::string account = clipped(text_in(table, row, "account"), 32);
    return user + (user.empty() || account.empty() ? "" : " / ") + account;
}

void write_load(TextPage& page, const Table& table, const std::vector<const std::vector<Cell>*>& rows) {
    constexpr std::size_t name_width = 16;
    constexpr std::size_t level_width = 11;
    page.new_section();
    page.heading({"Who loads Slurm most"});
    for (const auto* row : rows) {
        page.row(fmt::format("{:<{}}{}", clipped(text_in(table, *row, "user"), name_width - 2), name_width,
                             clipped(text_in(table, *row, "level"), level_width - 2)),
                 text_in(table, *row, "text"), name_width + level_width);
    }
}

}  // namespace

std::vector<AdvicePiece> pieces_of_advice(std::string_view text) {
    std::vector<AdvicePiece> pieces;
    const std::string safe = printable(text);
    for (std::string_view rest = trim(safe); !rest.empty();) {
        const std::size_t lead = std::min(rest.find(rules::line_lead), rest.size());
        const std::size_t line = std::min(lead + rules::line_lead.size(), rest.size());
        const std::size_t end = std::min(rest.find(rules::line_gap, line), rest.size());
        pieces.push_back({std::string{trim(rest.substr(0, lead))}, std::string{rest.substr(line, end - line)}});
        rest = trim(rest.substr(end));
    }
    return pieces;
}

void write_advice(TextPage& page, const std::vector<Advice>& advice) {
    for (std::size_t index = 0; index < std::min(advice.size(), most_shown); ++index) {
        page.new_section();
        write_paragraph(page, advice[index].text);
    }
    if (advice.size() <= most_shown) return;
    const std::size_t more = advice.size() - most_shown;
    page.new_section();
    page.line(fmt::format("--format json lists {} more piece{} of advice.", more, more == 1 ? "" : "s"));
}

Table habits_table(const std::vector<Habit>& habits) {
    Table table{{"id", "level", "user", "account", "jobs", "steps", "text"}, {}};
    for (const Habit& habit : habits) {
        table.rows.push_back(cells_of(habit.id, habit.level, known_text(habit.user), known_text(habit.account),
                                      habit.jobs, habit.steps == unknown_steps ? Cell{} : Cell{habit.steps},
                                      habit.text));
    }
    return table;
}

std::string render_habits(const Table& table, TextStyle style) {
    TextPage page{style};
    std::vector<const std::vector<Cell>*> load_rows;
    for (const auto& row : table.rows) {
        const std::string id = text_in(table, row, "id");
        if (id == "slurm-load") {
            load_rows.push_back(&row);
            continue;
        }
        page.new_section();
        page.heading({owner_in(table, row), clipped(id, 32), clipped(text_in(table, row, "level"), 16)});
        write_paragraph(page, text_in(table, row, "text"));
    }
    if (load_rows.size() == table.rows.size()) page.line("No advice: these jobs show no habit that needs changing.");
    if (!load_rows.empty()) write_load(page, table, load_rows);
    return page.text();
}

}  // namespace sjoule
