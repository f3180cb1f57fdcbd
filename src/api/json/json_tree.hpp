#pragma once

#include <nlohmann/json.hpp>
#include <stdexcept>
#include <variant>

#include "api/json/refusals.hpp"
#include "core/model/job_fields.hpp"
#include "core/model/result.hpp"
#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"
#include "output/text/table.hpp"

// Converts whatever has a visit_fields(), or for an enum a names_of(). It is slow to compile, so only the sources
// behind json.hpp include it.
namespace sjoule::json {

using Json = nlohmann::ordered_json;

template <class T>
constexpr bool is_fixed_list = false;
template <class T, std::size_t size>
constexpr bool is_fixed_list<std::array<T, size>> = true;

template <class T>
Json to_tree(const T& value) {
    if constexpr (is_optional<T>) {
        return value ? to_tree(*value) : Json{};
    } else if constexpr (is_converted<T>) {
        return to_tree(value.publish(value.kept));
    } else if constexpr (Parsed<T>) {
        return to_string(value);
    } else if constexpr (is_list<T> || is_fixed_list<T>) {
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
    } else if constexpr (std::is_enum_v<T>) {
        return std::string{name_of(value)};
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
    } else if constexpr (std::is_same_v<T, WallTime>) {
        into = parse_timestamp(tree.get<std::string>()).value_or(WallTime{});
    } else if constexpr (std::is_enum_v<T>) {
        const auto found = named<T>(names_of(into), tree.get<std::string>());
        if (!found) throw std::out_of_range{"unknown name"};
        into = *found;
    } else if constexpr (is_converted<T>) {
        decltype(into.publish(into.kept)) published;
        from_tree(tree, published);
        into.restore(into.kept, published);
    } else if constexpr (Parsed<T>) {
        const auto parsed = T::parse(tree.get<std::string>());
        if (!parsed) throw std::out_of_range{"unknown text"};
        into = *parsed;
    } else if constexpr (is_fixed_list<T>) {
        for (std::size_t i = 0; i < into.size(); ++i) from_tree(tree.at(i), into.at(i));
    } else if constexpr (is_optional<T>) {
        from_tree(tree, into.emplace());
    } else if constexpr (is_list<T>) {
        for (const Json& element : tree) from_tree(element, into.emplace_back());
    } else if constexpr (Record<T>) {
        visit_fields(into, [&](std::string_view name, auto&& field) {
            if (const auto found = tree.find(std::string{name}); found != tree.end()) from_tree(*found, field);
        });
    } else {
        into = tree.get<T>();
    }
}

inline Cell to_cell(const Json& value) {
    if (value.is_string()) return value.get<std::string>();
    if (value.is_number_integer()) return value.get<std::int64_t>();
    if (value.is_number()) return value.get<double>();
    return value.is_boolean() ? Cell{value.dump()} : Cell{};
}

inline std::string dump(const Json& tree, int indent) {
    return tree.dump(indent, ' ', true, Json::error_handler_t::replace);
}

template <class T, class Convert>
Result<T> parse(std::string_view text, Convert convert) {
    try {
        const Json tree = Json::parse(text);
        if (tree.contains("error")) return fail(tree["error"].get<std::string>());
        return convert(tree);
    } catch (const Json::exception&) {
        return fail(not_from_hub);
    } catch (const std::out_of_range&) {
        return fail(from_later_release);
    }
}

}  // namespace sjoule::json
