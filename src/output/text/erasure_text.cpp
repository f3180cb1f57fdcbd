#include "output/text/erasure_text.hpp"

#include <fmt/core.h>

#include "core/model/erased.hpp"
#include "core/model/quantities.hpp"
#include "core/model/text.hpp"

namespace sjoule {
namespace {

class ErasureRow {
public:
    explicit ErasureRow(const Table& table) : table_{table} {}

    [[nodiscard]] std::string text(const char* column) const {
        return printable(text_in(table_, table_.rows.front(), column));
    }

    [[nodiscard]] std::int64_t number(const char* column) const {
        const std::vector<Cell> cells = only_columns(table_, {column}).rows.front();
        const auto* value = cells.empty() ? nullptr : std::get_if<std::int64_t>(&cells.front());
        return value != nullptr ? *value : 0;
    }

private:
    const Table& table_;
};

std::string what_was_found(const ErasureRow& row) {
    std::string text;
    const auto add = [&](std::string_view label, const std::string& value) {
        if (!value.empty()) text += fmt::format("  {:<16}{}\n", label, value);
    };
    const std::string days = fmt::format(", from {:.10} to {:.10}", row.text("first"), row.text("last"));
    add("Jobs", format_count(row.number("jobs")) + (row.number("jobs") > 0 ? days : ""));
    add("Accounts", row.text("accounts"));
    add("Uids", row.text("uids"));
    if (const std::int64_t count = row.number("other_mentions"); count > 0)
        add("Other mentions", format_count(count) + ", in the policy's log or in damaged records");
    return text;
}

std::string what_stays(const ErasureRow& row) {
    std::string text = fmt::format(
        "The jobs' ids, times, nodes and figures stay under the user {}, so the accounts keep their totals.\n",
        erased_user);
    if (row.text("accounts").find(row.text("login")) != std::string::npos)
        text += "An account's name has this login in it, and accounts keep their names.\n";
    if (const std::string others = row.text("other_logins"); !others.empty())
        text += fmt::format("The same uid also belongs to {}. Those jobs are not erased.\n", others);
    return text;
}

std::string other_copies(const ErasureRow& row) {
    std::string text =
        "Backups, logs, mail, report files, Prometheus and Slurm's own database may still name this person.\n"
        "After you restore an earlier backup, erase again.\n";
    if (const std::string stores = row.text("replaced_stores"); !stores.empty())
        text += fmt::format("A restore left old stores on the hub's host. Delete them yourself: {}\n", stores);
    return text;
}

std::string next_step(const ErasureRow& row) {
    if (const std::string obstacle = row.text("obstacle"); !obstacle.empty())
        return "Nothing was changed, and it cannot be done now: " + obstacle + "\n";
    return fmt::format(
        "The hub will rewrite its store of {}. Jobs run on meanwhile, and their readings wait on the nodes.\n"
        "Nothing was changed. To erase for good, run this command again with --yes.\n",
        format_bytes(row.number("store_bytes")));
}

}  // namespace

std::string render_erasure(const Table& table) {
    if (table.rows.empty()) return {};
    const ErasureRow row{table};
    const std::string state = row.text("state");
    const std::string login = row.text("login");
    if (state == "already-erased")
        return fmt::format("{} was erased earlier, and the store has nothing more.\n\n{}", login, other_copies(row));
    const bool is_done = state == "erased";
    return fmt::format("{}{} {} from the hub's store:\n{}\n{}\n{}\n{}{}",
                       state == "unfinished" ? "An earlier erasure of this person was interrupted.\n" : "",
                       is_done ? "Erased" : "This would erase", login, what_was_found(row),
                       fmt::format("The login, the uid, the names of jobs, steps and phases, tags, workflows and "
                                   "paths {} removed.",
                                   is_done ? "were" : "would be"),
                       what_stays(row), other_copies(row), is_done ? "" : "\n" + next_step(row));
}

}  // namespace sjoule
