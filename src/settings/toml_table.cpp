#include "settings/toml_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <sstream>

#include "core/model/text_limits.hpp"
#include "core/system/file.hpp"
#include "core/system/text_reader.hpp"
#include "settings/default_paths.hpp"

namespace sjoule {
namespace {

SettingValue value_of(const toml::node& node) {
    SettingValue value{node.value_exact<std::string>(), node.value_exact<bool>(), node.value_exact<std::int64_t>(),
                       node.is_number() ? node.value<double>() : std::nullopt, std::nullopt};
    const toml::array* list = node.as_array();
    if (list != nullptr && (list->empty() || list->is_homogeneous(toml::node_type::string))) {
        value.texts.emplace();
        for (const auto& element : *list) value.texts->push_back(element.as_string()->get());
    }
    value.is_list_of_tables = list != nullptr && (list->empty() || list->is_array_of_tables());
    if (node.is_date() || node.is_date_time()) value.text = (std::ostringstream{} << toml::node_view{node}).str();
    return value;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j < row.size(); ++j) {
            const std::size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
            diagonal = std::exchange(row[j], best);
        }
    }
    return row.back();
}

std::string unknown_key_remedy(const std::string& name, const std::vector<Key>& keys) {
    const auto leaf = [](const std::string& key) { return key.substr(key.rfind('.') + 1); };
    const auto distance = [&](const Key& key) {
        return std::min<std::size_t>(edit_distance(std::string_view{name}.substr(0, 200), key.name),
                                     leaf(name) == leaf(key.name) ? 3 : 99);
    };
    const auto nearest = std::ranges::min_element(keys, {}, distance);
    if (distance(*nearest) <= 3) return "Did you mean " + nearest->name + "?";
    if (name.starts_with("budget")) return "docs/budgets.md lists them all.";
    return name.starts_with("policy") || name.starts_with("mail") ? "docs/policy.md lists them all."
                                                                  : "docs/settings.md lists them all.";
}

std::string_view line_of(std::string_view text, std::size_t number) {
    for (; number > 1 && text.find('\n') != std::string_view::npos; --number) text.remove_prefix(text.find('\n') + 1);
    return text.substr(0, std::min<std::size_t>(text.find_first_of("=\r\n"), 60));
}

// The parser limits the nesting of brackets, but not of dotted keys, which would overflow the stack.
Result<> check_dots(std::string_view text, const std::string& file) {
    constexpr int most_dots = 10'000;
    int line = 1;
    int dots = 0;
    for (const char letter : text) {
        if (letter == '\n') {
            ++line;
            dots = 0;
        } else if (letter == '.' && ++dots > most_dots) {
            return fail(fmt::format("{}:{}: this line has more than the limit of 10,000 dots. Divide it.", file, line));
        }
    }
    return {};
}

}  // namespace

Result<toml::table> parse_toml(std::string_view bytes, const std::string& file) {
    const auto text = decode_text(bytes);
    if (!text) return fail(file + ":1: " + text.error().message);
    if (const auto checked = check_lines(*text); !checked) return fail(file + ": " + checked.error().message);
    if (const auto checked = check_dots(*text, file); !checked) return fail(checked.error());
    try {
        return toml::parse(*text);
    } catch (const toml::parse_error& error) {
        const auto line = error.source().begin.line;
        auto key = line_of(*text, line);
        key = key.substr(0, key.find_last_not_of(" \t") + 1);
        return fail(fmt::format("{}:{}: {}: not valid TOML. {}", file, line, key, error.description()));
    }
}

Result<> apply_table(const toml::table& root, const std::vector<Key>& keys, const std::string& file,
                     const std::string& prefix) {
    std::vector<std::pair<std::string, const toml::table*>> tables{{prefix, &root}};
    for (std::size_t next = 0; next < tables.size(); ++next) {
        const auto [start, table] = tables[next];
        for (const auto& [leaf, node] : *table) {
            const std::string name = start + std::string{leaf.str()};
            const auto place = fmt::format("{}:{}: {}", file, leaf.source().begin.line, name);
            const auto key = std::ranges::find(keys, name, &Key::name);
            if (key != keys.end()) {
                if (!key->accept(value_of(node))) return fail(fmt::format("{}: expected {}.", place, key->expected));
            } else if (node.is_table()) {
                tables.emplace_back(name + ".", node.as_table());
            } else {
                return fail(fmt::format("{}: no such setting. {}", place, unknown_key_remedy(name, keys)));
            }
        }
    }
    return {};
}

std::string site_settings_path() { return environment("SJOULE_CONFIG").value_or(default_settings_file); }

Result<std::vector<std::string>> site_settings_files() {
    const std::string path = site_settings_path();
    std::vector<std::string> files;
    if (environment("SJOULE_CONFIG") || !is_absent(path)) files.push_back(path);
    const std::string folder = path + ".d/";
    const auto names = list_folder(folder);
    // A file that is passed over could be the one with the exemptions.
    if (names.empty() && exists(folder) && !open_to_read(folder)) return fail(system_error("cannot read " + folder));
    for (const std::string& name : names) {
        if (name.ends_with(".toml") && !name.starts_with('.')) files.push_back(folder + name);
    }
    return files;
}

}  // namespace sjoule
