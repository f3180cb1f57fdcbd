#pragma once

#include <string_view>
#include <vector>

#include "jobs/advice/advice_settings.hpp"

namespace sjoule::rules {

struct Threshold {
    std::string_view name;
    double standard = 0;
    double most = 1;  // The highest that a site may set.
};

constexpr double any_amount = 1e9;

// What the settings know of a rule. A job's rule and a habit with one id share them.
struct RuleSpec {
    std::string_view id;
    std::vector<Threshold> thresholds;
};

const std::vector<RuleSpec>& all_rules();

// A rule as this site has set it. The settings must outlive it.
class SiteRule {
public:
    SiteRule(std::string_view id, const AdviceSettings& settings);
    // This saves the search for the id. The spec too must outlive it.
    SiteRule(const RuleSpec& spec, const AdviceSettings& settings)
        : spec_{&spec}, settings_{settings.rules.empty() ? &unchanged : settings_of(spec.id, settings)} {}

    // Throws std::logic_error for a threshold that the rule does not declare.
    [[nodiscard]] double operator[](std::string_view threshold) const;
    [[nodiscard]] bool site_has_set(std::string_view threshold) const;
    [[nodiscard]] const RuleSettings& settings() const { return *settings_; }

private:
    static const RuleSettings* settings_of(std::string_view id, const AdviceSettings& settings);
    static const RuleSettings unchanged;

    const RuleSpec* spec_;
    const RuleSettings* settings_;
};

}  // namespace sjoule::rules
