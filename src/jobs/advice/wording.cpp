#include "jobs/advice/wording.hpp"

#include <algorithm>
#include <optional>

#include "core/model/text.hpp"

namespace sjoule::rules {
namespace {

constexpr std::size_t standard_placeholders = 4;

// Which placeholder the text starts with.
std::optional<std::size_t> leading_placeholder(std::string_view text) {
    const auto close = text.starts_with('{') ? text.find('}') : std::string_view::npos;
    if (close == std::string_view::npos) return std::nullopt;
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
    std::string line;
    line.reserve(message.instruction.size() + 1 + line_lead.size() + message.line.size() + line_gap.size());
    line = message.instruction;
    if (!message.line.empty()) {
        add_sentence(line, line_lead);
        (line += message.line) += line_gap;
    }
    const std::array<std::string_view, placeholder_names.size()> values{
        message.evidence, message.cost, message.remedy, line, user, account};
    std::string_view rest = trim(rule.text);
    std::string text;
    text.reserve(standard_placeholders + message.evidence.size() + message.cost.size() + message.remedy.size() +
                 line.size());
    // The standard wording is "{evidence} {cost} {remedy} {line}".
    for (std::size_t i = 0; rest.empty() && i < standard_placeholders; ++i) {
        if (!text.empty() && !text.ends_with(' ')) text += ' ';
        text += values.at(i);
    }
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
