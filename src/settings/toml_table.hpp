#pragma once

#include <toml++/toml.h>

#include "core/model/result.hpp"
#include "settings/keys.hpp"

// What all readers of settings files share. An error reads "FILE:LINE: KEY: what is wrong".
namespace sjoule {

Result<toml::table> parse_toml(std::string_view bytes, const std::string& file);

// Gives each value to its key, whose name starts with `prefix`.
Result<> apply_table(const toml::table& root, const std::vector<Key>& keys, const std::string& file,
                     const std::string& prefix = "");

// $SJOULE_CONFIG or /etc/sjoule/sjoule.toml.
std::string site_settings_path();
// That, then FILE.d/*.toml. Only the default file may be absent.
Result<std::vector<std::string>> site_settings_files();

}  // namespace sjoule
