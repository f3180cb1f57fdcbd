#include "core/model/job_state.hpp"

#include "core/model/text.hpp"

namespace sjoule {
namespace {

constexpr std::array<std::string_view, 4> outcome_words{"exit ", "killed by signal ", "out of memory",
                                                        "seen only in part"};

}  // namespace

std::optional<JobState> JobState::parse(std::string_view name) {
    if (name.empty()) return std::nullopt;
    std::optional<JobState> state{std::in_place, named<Kind>(names, name).value_or(other)};
    if (state->kind_ == other) state->other_name_ = name;
    return state;
}

std::optional<Outcome> Outcome::parse(std::string_view text) {
    const std::string_view words = text.substr(0, text.find_first_of("0123456789"));
    const auto kind = named<Kind>(outcome_words, words);
    if (!kind) return std::nullopt;
    return Outcome{*kind, parse_integer<int>(text.substr(words.size())).value_or(0)};
}

std::string to_string(const Outcome& outcome) {
    const std::string words{outcome_words.at(static_cast<std::size_t>(outcome.kind))};
    return words.ends_with(' ') ? words + std::to_string(outcome.number) : words;
}

}  // namespace sjoule
