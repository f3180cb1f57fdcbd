#include "policy/decision/rules.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace sjoule {

std::string PolicyRule::terms() const {
    std::string text =
        fmt::format("{} {} {} {} {} {}", policy_mode_names.at(index_of(mode)), criterion_names.at(index_of(criterion)),
                    threshold.value_or(0), any_gpu, window.count(), grace.count());
    for (const auto& [model, watts] : watts_by_model) text += fmt::format(" {}={}", model, watts);
    return text + promised_signal;
}

PolicyMode Policy::strictest_mode() const {
    PolicyMode strictest = PolicyMode::observe;
    for (const PolicyRule& rule : rules) strictest = std::max(strictest, rule.mode);
    return strictest;
}

}  // namespace sjoule
