#pragma once

#include "core/model/result.hpp"
#include "policy/decision/rules.hpp"

// The tables [policy] and [mail]. Only the hub reads them, so a slip in one stops no agent and no user's command.
namespace sjoule {

struct SettingsFile {
    std::string name;
    std::string text;
};

// Each is laid over those before it, and a rule replaces an earlier file's of the same name. Other tables are passed
// over.
Result<Policy> parse_policy(const std::vector<SettingsFile>& files);

// The site's files, and then policy.toml beside the first, which no other program opens.
Result<std::vector<SettingsFile>> read_hub_files();

// From those. It also checks that the rules have what they need to act.
Result<Policy> load_policy(const std::string& cluster);

}  // namespace sjoule
