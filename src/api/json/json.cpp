#include "api/json/json.hpp"

#include "api/json/job_writer.hpp"
#include "api/json/json_tree.hpp"

namespace sjoule {
namespace {

using json::dump;
using json::Json;
using json::parse;
using json::to_tree;

Json object_of(const std::vector<std::string>& names, const std::vector<Cell>& row) {
    Json object = Json::object();
    for (std::size_t i = 0; i < row.size(); ++i) {
        object[names[i]] = std::visit([](const auto& value) { return to_tree(value); }, row[i]);
    }
    return object;
}

}  // namespace

// The digits are the library's own, which are not always the fewest. Its public dump() allocates for each number.
void write_json_fraction(TextBuffer& out, double number) {
    constexpr std::size_t longest = 32;
    char* place = out.room(longest);
    std::isfinite(number) ? out.end_at(nlohmann::detail::to_chars(place, place + longest, number)) : out.put("null");
}

void write_escaped_json_string(TextBuffer& out, std::string_view text) { out.put(dump(std::string{text}, -1)); }

std::string render_json(const Table& table) {
    std::string text = "[";
    const char* separator = "\n";
    for (const auto& row : table.rows) {
        (text += std::exchange(separator, ",\n")) += dump(object_of(table.columns, row), -1);
    }
    return text + "\n]\n";
}

std::string render_json_object(const Table& table) {
    return dump(object_of(table.columns, table.rows.at(0)), 2) + "\n";
}

std::string render_json(const Error& error) { return dump(Json{{"error", error.message}}, -1) + "\n"; }

Result<Table> parse_table_json(std::string_view text) {
    return parse<Table>(text, [](const Json& tree) {
        Table table;
        for (const Json& object : tree.get_ref<const Json::array_t&>()) {
            if (table.rows.empty()) {
                for (const auto& item : object.items()) table.columns.push_back(item.key());
            }
            auto& row = table.rows.emplace_back();
            for (const auto& column : table.columns) row.push_back(json::to_cell(object.at(column)));
        }
        return table;
    });
}

}  // namespace sjoule
