#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>

namespace sjoule {

// What a site has changed of one rule. Whatever is empty keeps its default.
struct RuleSettings {
    bool enabled = true;
    std::string text;
    std::string link;
    std::map<std::string, std::optional<double>, std::less<>> thresholds;
};

struct AdviceSettings {
    std::chrono::seconds min_elapsed = std::chrono::minutes{5};
    std::chrono::seconds window = std::chrono::hours{7 * 24};
    double min_coverage = 0.9;
    std::map<std::string, RuleSettings, std::less<>> rules;  // By id.
};

}  // namespace sjoule
