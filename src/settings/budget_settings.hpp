#pragma once

#include "jobs/totals/budget.hpp"
#include "settings/policy_settings.hpp"
#include "settings/settings.hpp"

// The table [budget]. Only the hub reads it, from the same files as [policy].
namespace sjoule {

// A budget replaces an earlier file's of the same account, unit and period. Other tables are passed over.
Result<std::vector<Budget>> parse_budgets(const std::vector<SettingsFile>& files);

// It also checks that their use can be counted and their mail sent.
Result<std::vector<Budget>> load_budgets(const Settings& settings);

}  // namespace sjoule
