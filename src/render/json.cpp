#include "render/json.hpp"

#include <nlohmann/json.hpp>

#include "model/timestamp.hpp"
#include "render/job_fields.hpp"

namespace sjoule {
namespace {

using Json = nlohmann::ordered_json;

template <class T>
Json to_tree(const T& value) {
    if constexpr (is_optional<T>) {
        return value ? to_tree(*value) : Json{};
    } else if constexpr (is_list<T>) {
        Json list = Json::array();
        for (const auto& element : value) list.push_back(to_tree(element));
        return list;
    } else if constexpr (Record<T>) {
        Json object = Json::object();
        if constexpr (std::is_same_v<T, Job>) object["schema"] = job_schema;
        visit_fields(value,
                     [&](std::string_view name, const auto& field) { object[std::string{name}] = to_tree(field); });
        return object;
    } else if constexpr (std::is_same_v<T, WallTime>) {
        return format_timestamp(value);
    } else if constexpr (std::is_same_v<T, std::monostate>) {
        return nullptr;
    } else {
        return value;
    }
}

// A field that this release's hub does not send stays unknown.
template <class T>
void from_tree(const Json& tree, T& into) {
    if (tree.is_null()) return;
    if constexpr (std::is_same_v<T, std::optional<WallTime>>) {
        into = parse_timestamp(tree.get<std::string>());
    } else if constexpr (is_optional<T>) {
        from_tree(tree, into.emplace());
    } else if constexpr (is_list<T>) {
        for (const Json& element : tree) from_tree(element, into.emplace_back());
    } else if constexpr (Record<T>) {
        visit_fields(into, [&](std::string_view name, auto& field) {
            if (const auto found = tree.find(std::string{name}); found != tree.end()) from_tree(*found, field);
        });
    } else {
        into = tree.get<T>();
    }
}

std::string dump(const Json& tree, int indent) { return tree.dump(indent, ' ', true, Json::error_handler_t::replace); }

Cell to_cell(const Json& value) {
    if (value.is_string()) return value.get<std::string>();
    if (value.is_number_integer()) return value.get<std::int64_t>();
    if (value.is_number()) return value.get<double>();
    return {};
}

template <class T, class Convert>
Result<T> parse(std::string_view text, Convert convert) {
    try {
        const Json tree = Json::parse(text);
        if (tree.contains("error")) return fail(tree["error"].get<std::string>());
        return convert(tree);
    } catch (const Json::exception&) {
        return fail("the answer is not sjoule's. Check hub.host and hub.http_port.");
    }
}

}  // namespace

std::string render_json(const Job& job) { return dump(to_tree(job), 2) + "\n"; }

std::string render_json(const Table& table) {
    std::string text = "[";
    const char* separator = "\n";
    for (const auto& row : table.rows) {
        Json object = Json::object();
        for (std::size_t i = 0; i < row.size(); ++i) {
            object[table.columns[i]] = std::visit([](const auto& value) { return to_tree(value); }, row[i]);
        }
        (text += std::exchange(separator, ",\n")) += dump(object, -1);
    }
    return text + "\n]\n";
}

std::string render_json(const Error& error) { return dump(Json{{"error", error.message}}, -1) + "\n"; }

Result<Job> parse_job_json(std::string_view text) {
    return parse<Job>(text, [](const Json& tree) -> Result<Job> {
        if (tree.at("schema") != job_schema) return fail("the answer is from a later release. Upgrade sjoule.");
        Job job;
        from_tree(tree, job);
        return job;
    });
}

Result<Table> parse_table_json(std::string_view text) {
    return parse<Table>(text, [](const Json& tree) {
        Table table;
        for (const Json& object : tree.get_ref<const Json::array_t&>()) {
            if (table.rows.empty()) {
                for (const auto& item : object.items()) table.columns.push_back(item.key());
            }
            auto& row = table.rows.emplace_back();
            for (const auto& column : table.columns) row.push_back(to_cell(object.at(column)));
        }
        return table;
    });
}

}  // namespace sjoule
