#pragma once

#include "core/model/price_entry.hpp"
#include "settings/settings.hpp"
#include "settings/toml_table.hpp"

// The settings of prices that vary by time.
namespace sjoule {

std::vector<Key> price_keys(Settings& settings);

// After those keys have been applied. It adds the file's [[site.prices]] to those of the earlier files.
Result<> apply_prices(Settings& settings, const toml::table& root, const std::string& file);

// A date on the site's own clocks.
Key day_key(std::string name, std::optional<std::chrono::local_days>& into);

}  // namespace sjoule
