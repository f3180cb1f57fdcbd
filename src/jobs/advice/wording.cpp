#include "jobs/advice/wording.hpp"

#include <algorithm>
#include <optional>

#include "core/model/text.hpp"

namespace sjoule::rules {
namespace {

constexpr std::string_view standard_wording = "{evidence} {cost} {remedy} {line}";

// Which placeholder the text starts with.
std::optional<std::size_t> leading_placeholder(std::string_view text) {
    const auto close = text.find('}');
    if (!text.starts_with('{') || close == std::string_view::npos) return std::nullopt;
    return named<std::size_t>(placeholder_names, text.substr(1, close - 1));
}

void skip_spaces(std::string_view& text) { text.remove_prefix(std::min(text.find_first_not_of(' '), text.size())); }

}  // namespace

bool is_valid_wording(std::string_view wording) {
    for (auto brace = wording.find_first_of("{}"); brace != std::string_view::npos;
         brace = wording.find_first_of("{}")) {
        wording.remove_prefix(brace);
        if (!leading_placeholder(wording)) return false;
        wording.remove_prefix(wording.find('}') + 1);
    }
    return true;
}

std::string compose(const Message& message, const RuleSettings& rule, std::string_view user, std::string_view account) {
    std::string line = message.instruction;
    if (!message.line.empty()) add_sentence(line, std::string{line_lead} + message.line + std::string{line_gap});
    const std::array<std::string_view, placeholder_names.size()> values{
        message.evidence, message.cost, message.remedy, line, user, account};
    std::string text;
    std::string_view rest = trim(rule.text).empty() ? standard_wording : trim(rule.text);
    while (!rest.empty()) {
        if (const auto placeholder = leading_placeholder(rest)) {
            text += values.at(*placeholder);
            rest.remove_prefix(rest.find('}') + 1);
            if (text.ends_with(' ')) skip_spaces(rest);
        } else {
            // TOML's long strings hold line breaks, and wrapping is the page's business.
            text += rest.front() == '\n' ? ' ' : rest.front();
            rest.remove_prefix(1);
        }
    }
    text = trim(text);
    if (!rule.link.empty()) (text += line_gap) += rule.link;
    return text;
}

}  // namespace sjoule::rules
