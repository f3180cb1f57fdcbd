#include "jobs/advice/rule.hpp"

#include <algorithm>
#include <stdexcept>

#include "jobs/advice/habit_rules.hpp"
#include "jobs/advice/job_rules.hpp"

namespace sjoule::rules {
namespace {

const RuleSpec* spec_of(std::string_view id) {
    const auto found = std::ranges::find(all_rules(), id, &RuleSpec::id);
    if (found == all_rules().end()) throw std::logic_error{"no advice rule is called " + std::string{id}};
    return &*found;
}

}  // namespace

const RuleSettings SiteRule::unchanged;

const RuleSettings* SiteRule::settings_of(std::string_view id, const AdviceSettings& settings) {
    const auto found = settings.rules.find(id);
    return found == settings.rules.end() ? &unchanged : &found->second;
}

const std::vector<RuleSpec>& all_rules() {
    static const std::vector<RuleSpec> table = [] {
        std::vector<RuleSpec> specs;
        for (const JobRule& rule : job_rules()) specs.push_back(rule.spec);
        for (const HabitRule& rule : habit_rules()) {
            if (std::ranges::find(specs, rule.spec.id, &RuleSpec::id) == specs.end()) specs.push_back(rule.spec);
        }
        specs.push_back(slurm_load_spec());
        return specs;
    }();
    return table;
}

SiteRule::SiteRule(std::string_view id, const AdviceSettings& settings) : SiteRule{*spec_of(id), settings} {}

bool SiteRule::site_has_set(std::string_view threshold) const {
    if (settings_->thresholds.empty()) return false;
    const auto found = settings_->thresholds.find(threshold);
    return found != settings_->thresholds.end() && found->second;
}

double SiteRule::operator[](std::string_view threshold) const {
    if (site_has_set(threshold)) return *settings_->thresholds.find(threshold)->second;
    const auto declared = std::ranges::find(spec_->thresholds, threshold, &Threshold::name);
    if (declared == spec_->thresholds.end()) {
        throw std::logic_error{std::string{spec_->id} + " has no threshold " + std::string{threshold}};
    }
    return declared->standard;
}

}  // namespace sjoule::rules
