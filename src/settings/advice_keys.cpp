#include "settings/advice_keys.hpp"

#include <fmt/format.h>

#include "core/model/text.hpp"
#include "jobs/advice/rule.hpp"
#include "jobs/advice/wording.hpp"

namespace sjoule {
namespace {

Key wording_key(std::string name, std::string& into) {
    return checked_text_key(
        std::move(name),
        fmt::format("text in quotes whose only placeholders are {{{}}}", fmt::join(rules::placeholder_names, "}, {")),
        into, rules::is_valid_wording);
}

Key link_key(std::string name, std::string& into) {
    return checked_text_key(
        std::move(name), "an address in quotes that starts with https:// or http:// and has no spaces", into,
        [](const std::string& link) {
            return link.empty() ||
                   (is_web_address(link) && link.find(' ') == std::string::npos && printable(link) == link);
        });
}

}  // namespace

std::vector<Key> advice_keys(AdviceSettings& settings) {
    std::vector<Key> keys{duration_key("advice.min_elapsed", settings.min_elapsed, "7d"),
                          duration_key("advice.window", settings.window, "366d"),
                          number_key("advice.min_coverage", settings.min_coverage, 1)};
    for (const rules::RuleSpec& spec : rules::all_rules()) {
        RuleSettings& rule = settings.rules[std::string{spec.id}];
        const auto name = [&](std::string_view leaf) { return fmt::format("advice.{}.{}", spec.id, leaf); };
        keys.push_back(switch_key(name("enabled"), rule.enabled));
        keys.push_back(wording_key(name("text"), rule.text));
        keys.push_back(link_key(name("link"), rule.link));
        for (const rules::Threshold& threshold : spec.thresholds) {
            keys.push_back(
                number_key(name(threshold.name), rule.thresholds[std::string{threshold.name}], threshold.most));
        }
    }
    return keys;
}

}  // namespace sjoule
