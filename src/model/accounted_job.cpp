#include "model/accounted_job.hpp"

#include "model/text.hpp"

namespace sjoule {

std::string accounted_id(const AccountedJob& job) {
    if (job.task_list.empty()) return to_string(job.id);
    return std::to_string(job.id.number) + "_[" + std::string{job.task_list.view()} + "]";
}

std::optional<std::vector<std::uint32_t>> expand_task_list(std::string_view list, std::size_t most) {
    std::vector<std::uint32_t> tasks;
    for (const auto entry : split(list.substr(0, list.find('%')), ',')) {
        const auto colon = entry.find(':');
        const auto range = entry.substr(0, colon);
        const auto dash = range.find('-');
        const auto first = parse_integer<std::uint32_t>(range.substr(0, dash));
        const auto last = dash == std::string_view::npos ? first : parse_integer<std::uint32_t>(range.substr(dash + 1));
        const auto stride =
            parse_integer<std::uint32_t>(colon == std::string_view::npos ? "1" : entry.substr(colon + 1));
        if (!first || !last || *last < *first || stride.value_or(0) == 0) return std::nullopt;
        if (tasks.size() + (*last - *first) / *stride >= most) return std::nullopt;
        for (std::uint64_t task = *first; task <= *last; task += *stride) {
            tasks.push_back(static_cast<std::uint32_t>(task));
        }
    }
    if (tasks.empty()) return std::nullopt;
    return tasks;
}

}  // namespace sjoule
