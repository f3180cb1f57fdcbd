#include "slurm/conf/conf_text.hpp"

#include <algorithm>

#include "core/model/hostlist.hpp"
#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "core/system/text_reader.hpp"

namespace sjoule {

ConfFields parse_conf_fields(std::string line) {
    std::ranges::replace(line, '"', ' ');
    std::string spaced;
    for (const char letter : line) spaced += letter == '=' ? std::string{" = "} : std::string{letter};
    const auto tokens = words(spaced);
    ConfFields fields;
    for (std::size_t i = 1; i + 1 < tokens.size(); ++i) {
        if (tokens[i] == "=") fields[lower_case(tokens[i - 1])] = tokens[i + 1];
    }
    return fields;
}

std::vector<std::string> logical_lines(std::string_view text) {
    std::vector<std::string> lines(1);
    for (auto line : split(text, '\n')) {
        line = trim(line.substr(0, line.find('#')));
        const bool continues = line.ends_with('\\');
        (lines.back() += line.substr(0, line.size() - (continues ? 1 : 0))) += ' ';
        if (!continues) lines.emplace_back();
    }
    return lines;
}

std::vector<ConfFields> lines_for_node(std::string_view text, const std::string& node) {
    std::vector<ConfFields> lines;
    for (const auto& line : logical_lines(text)) {
        ConfFields fields = parse_conf_fields(line);
        if (const auto named = fields.find("nodename");
            named != fields.end() && lower_case(named->second) != "default") {
            const auto nodes = expand_hostlist(named->second).value_or(std::vector<std::string>{});
            if (std::ranges::count(nodes, node) == 0) continue;
        }
        if (!fields.empty()) lines.push_back(std::move(fields));
    }
    return lines;
}

std::string find_conf(const std::string& name, const std::string& slurm_conf) {
    std::vector<std::string> folders{"/etc/slurm/", "/run/slurm/conf/"};
    if (!slurm_conf.empty()) folders.insert(folders.begin(), parent_of(slurm_conf) + "/");
    for (const auto& folder : folders) {
        if (exists(folder + name)) return folder + name;
    }
    return {};
}

Result<std::string> read_conf(const std::string& path) {
    auto text = read_text_file(path);
    if (!text) return text;
    auto lines = logical_lines(*text);
    int includes_left = 100;
    std::string whole;
    for (std::size_t next = 0; next < lines.size(); ++next) {
        const auto tokens = words(lines[next]);
        if (tokens.size() != 2 || lower_case(tokens[0]) != "include") {
            (whole += lines[next]) += '\n';
            continue;
        }
        if (--includes_left < 0) return fail(path + " includes over 100 files, or itself");
        auto included =
            read_text_file((tokens[1].starts_with('/') ? "" : parent_of(path) + "/") + std::string{tokens[1]});
        if (!included) return included;
        const auto more = logical_lines(*included);
        lines.insert(lines.begin() + static_cast<std::ptrdiff_t>(next) + 1, more.begin(), more.end());
    }
    return whole;
}

}  // namespace sjoule
