#include "slurm/commands/scancel.hpp"

#include <algorithm>

#include "core/model/text.hpp"

namespace sjoule {

std::vector<Text> refusals_in(std::string_view messages, bool succeeded, const std::vector<JobId>& ids) {
    std::vector<Text> refusals(ids.size());
    Text of_all;
    for (const std::string_view line : split(messages, '\n')) {
        if (trim(line).empty()) continue;
        const auto named = std::find_if(ids.begin(), ids.end(), [&](const JobId& id) {
            return line.find("error on job id " + to_string(id) + ":") != std::string_view::npos;
        });
        Text& refusal = named == ids.end() ? of_all : refusals[static_cast<std::size_t>(named - ids.begin())];
        if (!refusal) refusal = "scancel failed: " + std::string{trim(line)};
    }
    const bool names_any =
        std::any_of(refusals.begin(), refusals.end(), [](const Text& each) { return each.has_value(); });
    if (succeeded || (names_any && !of_all)) return refusals;
    for (Text& refusal : refusals) refusal = refusal.value_or(of_all.value_or("scancel failed"));
    return refusals;
}

}  // namespace sjoule
