#include "settings/advice_keys.hpp"

#include <fmt/format.h>

#include "advice/rule.hpp"
#include "advice/wording.hpp"
#include "model/text.hpp"

namespace sjoule {
namespace {

Key wording_key(std::string name, std::string& into) {
    return {
        std::move(name),
        fmt::format("text in quotes whose only placeholders are {{{}}}", fmt::join(rules::placeholder_names, "}, {")),
        [&into](const SettingValue& value) {
            if (!value.text || !rules::is_valid_wording(*value.text)) return false;
            into = *value.text;
            return true;
        }};
}

Key link_key(std::string name, std::string& into) {
    return {std::move(name), "an address in quotes that starts with https:// or http:// and has no spaces",
            [&into](const SettingValue& value) {
                if (!value.text) return false;
                const std::string& link = *value.text;
                const bool web = link.starts_with("https://") || link.starts_with("http://");
                if (!link.empty() && (!web || link.find(' ') != std::string::npos || printable(link) != link))
                    return false;
                into = link;
                return true;
            }};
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
