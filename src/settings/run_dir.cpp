#include "settings/run_dir.hpp"

#include "core/system/file.hpp"
#include "settings/default_paths.hpp"
#include "settings/toml_table.hpp"

namespace sjoule {

std::string salvage_run_dir() {
    std::string run_dir = default_run_dir;
    for (const std::string& path : site_settings_files().value_or(std::vector{site_settings_path()})) {
        std::string text = read_file(path).value_or("");
        auto table = parse_toml(text, path);
        while (!table && !text.empty()) {
            const auto last_line_end = text.rfind('\n');
            text.resize(last_line_end == std::string::npos ? 0 : last_line_end);
            table = parse_toml(text, path);
        }
        if (!table) continue;
        const auto named = (*table)["agent"]["run_dir"].value<std::string>();
        if (named && named->starts_with('/')) run_dir = *named;
    }
    return run_dir;
}

}  // namespace sjoule
