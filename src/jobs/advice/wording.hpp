#pragma once

#include <array>
#include <string>
#include <string_view>

#include "jobs/advice/advice_settings.hpp"

namespace sjoule::rules {

// What a rule has to say, in whole sentences. Any but the evidence may be empty.
struct Message {
    std::string evidence;
    std::string cost;
    std::string remedy;
    std::string line{};         // To paste: "#SBATCH --mem=36G".
    std::string instruction{};  // What the line replaces, or what to remove. It stands before the line.
};

constexpr std::array<std::string_view, 6> placeholder_names{"evidence", "cost", "remedy", "line", "user", "account"};

// In a composed text, the line to paste runs from this lead to the next gap or the end.
constexpr std::string_view line_lead = "Try:  ";
constexpr std::string_view line_gap = "  ";

// Whether every brace in a site's wording belongs to a placeholder.
bool is_valid_wording(std::string_view wording);

std::string compose(const Message& message, const RuleSettings& rule, std::string_view user, std::string_view account);

}  // namespace sjoule::rules
